// The viewer's gallery. It follows attention.js, and photos.js defines PHOTOS.

const PAGE = 120;
const IRREGULAR = new Map(
  Object.entries({ people: "person", children: "child", mice: "mouse", geese: "goose", feet: "foot", teeth: "tooth" }),
);

const thumbnail = (photo) => `thumbnails/${photo.id}.jpg`;

// ---- Gallery ----

const gallery = byId("gallery");
const searchable = (text) => text.normalize("NFC").toLowerCase();
let matches = [];

function card(photo, index) {
  const button = element("button", { className: photo.error ? "card failed" : "card" });
  if (photo.error) {
    button.append(element("span", {}, photo.error), element("small", {}, photo.file));
  } else {
    button.append(
      element("img", { loading: "lazy", alt: "", src: thumbnail(photo) }),
      element("span", {}, photo.caption),
      element("small", {}, [percent(photo.confidence), photo.doubt, photo.file].filter(Boolean).join(" · ")),
    );
    button.onclick = () => openPhoto(index);
  }
  button.onkeydown = (event) => moveAmongCards(event, index);
  return element("li", {}, button);
}

function showCards(count) {
  const shown = gallery.children.length;
  gallery.append(...matches.slice(shown, count).map((photo, i) => card(photo, shown + i)));
  byId("more").hidden = gallery.children.length >= matches.length;
}

function focusCard(index) {
  showCards(index + 1);
  gallery.children[index].firstChild.focus();
}

function moveAmongCards(event, index) {
  const columns = getComputedStyle(gallery).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  focusCard(clamp(index + step, matches.length));
}

// A word and the singulars that it may be the plural of.
function forms(term) {
  const stems = [[/s$/, ""], [/es$/, ""], [/ies$/, "y"], [/ves$/, "f"], [/ves$/, "fe"], [/men$/, "man"], [/i$/, "us"]];
  return [term, IRREGULAR.get(term) ?? term, ...stems.map(([ending, stem]) => term.replace(ending, stem))];
}

// How surely a photo has the term. It must start a word, so that "man" does not find every woman.
function match(photo, term, words) {
  const holds = (text) => text.includes(` ${term}`) || words.some((word) => text.includes(` ${word} `));
  if (holds(photo.text) || photo.name.includes(term)) return 1;
  return photo.tags.find(([tag]) => holds(` ${tag} `))?.[1] ?? 0;
}

const belief = (photo) => (photo.confidence ?? 2) - (photo.doubt ? 1 : 0);

function filter() {
  const terms = searchable(byId("search").value).split(/\s+/).filter(Boolean);
  const wanted = terms.map((term) => [term, forms(term)]);
  for (const photo of PHOTOS) {
    photo.score = wanted.reduce((score, [term, words]) => score * match(photo, term, words), 1);
  }
  matches = PHOTOS.filter((photo) => photo.score > 0).sort((a, b) => b.score - a.score);
  if (byId("doubtful").checked) matches.sort((a, b) => belief(a) - belief(b));
  byId("count").textContent = `${matches.length} of ${PHOTOS.length} photos`;
  gallery.replaceChildren();
  showCards(PAGE);
  scrollTo(0, 0);
}

// ---- One photo ----

let opened = 0;

function openPhoto(index) {
  const photo = matches[(opened = index)];
  byId("file").textContent = photo.file;
  Object.assign(byId("photo"), { src: thumbnail(photo), alt: photo.caption });
  Object.assign(byId("original"), { href: photo.original ?? "", hidden: !photo.original });
  showNotes(photo.tags, photo.doubt);
  clearWords();
  byId("previous").disabled = neighbour(-1) < 0;
  byId("next").disabled = neighbour(1) < 0;
  if (!byId("detail").open) byId("detail").showModal();

  const script = element("script", { src: `thumbnails/${photo.id}.js`, charset: "utf-8" });
  script.onload = () => script.remove();
  script.onerror = () => (byId("reading").textContent = "This photo's attention file is missing.");
  document.head.append(script);
}

function neighbour(step) {
  let index = opened + step;
  while (matches[index]?.error) index += step;
  return matches[index] ? index : -1;
}

function stepPhoto(step) {
  if (neighbour(step) >= 0) openPhoto(neighbour(step));
}

// Each photo's script calls this.
function receiveDetail(id, candidates) {
  if (matches[opened]?.id === id) showCandidates(candidates);
}

function handleKey(event) {
  if (!byId("detail").open) {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    return byId("search").focus();
  }
  if (handleViewKey(event) || !ARROWS[event.key]?.[0]) return;
  event.preventDefault();
  stepPhoto(ARROWS[event.key][0]);
}

// ---- Start ----

for (const photo of PHOTOS) {
  const text = searchable(photo.caption ?? photo.error);
  photo.text = ` ${text} ${text.replace(/\.$/, "")} `;
  photo.name = searchable(photo.file);
}

const showMore = () => showCards(gallery.children.length + PAGE);
const nearEnd = (entries) => entries.at(-1).isIntersecting && showMore();
new IntersectionObserver(nearEnd, { rootMargin: "600px" }).observe(byId("more"));
byId("more").onclick = showMore;
byId("search").oninput = byId("doubtful").onchange = filter;
byId("previous").onclick = () => stepPhoto(-1);
byId("next").onclick = () => stepPhoto(1);
byId("close").onclick = () => byId("detail").close();
byId("detail").onclose = () => focusCard(opened);
document.onkeydown = handleKey;
filter();
