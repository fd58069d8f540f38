// The gallery and the attention view. photos.js defines PHOTOS and SCALE.
"use strict";

const PAGE = 120;
const LOOKED_THERE = 2; // times an even spread
const HEAT_SIDE = 224;
const SHOWN_TAGS = 8;
const IRREGULAR = new Map(
  Object.entries({ people: "person", children: "child", mice: "mouse", geese: "goose", feet: "foot", teeth: "tooth" }),
);

const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(share * 100)}%`;
const thumbnail = (photo) => `thumbnails/${photo.id}.jpg`;
const clamp = (value, count) => Math.max(0, Math.min(count - 1, value));

// Names and captions only ever enter the page as text nodes.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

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

const view = { index: 0, candidate: null, word: 0, cell: null };

function openPhoto(index) {
  const photo = matches[index];
  Object.assign(view, { index, candidate: null });
  byId("file").textContent = photo.file;
  Object.assign(byId("photo"), { src: thumbnail(photo), alt: photo.caption });
  const tags = photo.tags.slice(0, SHOWN_TAGS).map(([tag, probability]) => `${tag} ${percent(probability)}`);
  byId("tags").textContent = tags.join(", ");
  byId("doubt").textContent = photo.doubt ? `In doubt: the picture is ${photo.doubt}.` : "";
  byId("heat").hidden = byId("marker").hidden = true;
  for (const id of ["words", "candidates", "reading"]) byId(id).replaceChildren();
  byId("previous").disabled = neighbour(-1) < 0;
  byId("next").disabled = neighbour(1) < 0;
  if (!byId("detail").open) byId("detail").showModal();

  const script = element("script", { src: `thumbnails/${photo.id}.js`, charset: "utf-8" });
  script.onload = () => script.remove();
  script.onerror = () => (byId("reading").textContent = "This photo's attention file is missing.");
  document.head.append(script);
}

function neighbour(step) {
  let index = view.index + step;
  while (matches[index]?.error) index += step;
  return matches[index] ? index : -1;
}

function stepPhoto(step) {
  if (neighbour(step) >= 0) openPhoto(neighbour(step));
}

// Each photo's script calls this.
function receiveDetail(id, candidates) {
  if (matches[view.index]?.id !== id) return;
  const items = candidates.map((candidate, index) => {
    const confidence = element("small", {}, percent(candidate.confidence));
    const onclick = () => showCandidate(candidate, index);
    return element("li", {}, element("button", { onclick }, candidate.caption, " ", confidence));
  });
  byId("candidates").replaceChildren(...items);
  showCandidate(candidates[0], 0);
}

function press(container, index) {
  const buttons = byId(container).querySelectorAll("button");
  buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === index));
}

function showCandidate(candidate, index) {
  view.candidate = candidate;
  press("candidates", index);
  const buttons = candidate.words.map((word, i) => {
    const show = () => showWord(i);
    const note = element("small", {}, word.unknown ? "unknown" : percent(word.probability));
    return element("button", { onpointermove: show, onfocus: show, onclick: show }, word.spelling ?? word.word, note);
  });
  byId("words").replaceChildren(...buttons);
  buttons[0].focus({ preventScroll: true });
  showWord(0);
}

const levelAt = (word, cell) => parseInt(word.levels.slice(2 * cell, 2 * cell + 2), 16);
const timesEven = (level) => SCALE.lowest * 2 ** ((level / 255) * SCALE.doublings);

// Levels are enlarged first and coloured afterwards, so every colour is on the scale.
function drawHeat(word) {
  const { rows, columns } = view.candidate;
  const small = element("canvas", { width: columns, height: rows });
  const levels = new ImageData(columns, rows);
  for (let cell = 0; cell < rows * columns; cell++) {
    levels.data.set([levelAt(word, cell), 0, 0, 255], 4 * cell);
  }
  small.getContext("2d").putImageData(levels, 0, 0);

  const heat = Object.assign(byId("heat"), { width: HEAT_SIDE, height: HEAT_SIDE, hidden: false });
  const context = heat.getContext("2d", { willReadFrequently: true });
  context.imageSmoothingQuality = "high";
  context.drawImage(small, 0, 0, HEAT_SIDE, HEAT_SIDE);
  const pixels = context.getImageData(0, 0, HEAT_SIDE, HEAT_SIDE);
  for (let i = 0; i < pixels.data.length; i += 4) pixels.data.set(SCALE.colours[pixels.data[i]], i);
  context.putImageData(pixels, 0, 0);
}

function showWord(index) {
  const word = view.candidate.words[index];
  Object.assign(view, { word: index, cell: null });
  press("words", index);
  for (const button of byId("words").children) button.classList.remove("looked");
  byId("marker").hidden = true;
  byId("reading").textContent = word.unknown
    ? `“${word.word}” is outside the model's vocabulary.`
    : `“${word.word}” has probability ${percent(word.probability)}.`;
  drawHeat(word);
}

function pointAt(wantedRow, wantedColumn) {
  const { rows, columns, words } = view.candidate;
  const [row, column] = (view.cell = [clamp(wantedRow, rows), clamp(wantedColumn, columns)]);
  Object.assign(byId("marker").style, {
    top: `${(100 * row) / rows}%`,
    left: `${(100 * column) / columns}%`,
    height: `${100 / rows}%`,
    width: `${100 / columns}%`,
  });
  byId("marker").hidden = false;
  byId("heat").hidden = true;

  const looked = [];
  words.forEach((word, i) => {
    const times = timesEven(levelAt(word, row * columns + column));
    if (byId("words").children[i].classList.toggle("looked", times >= LOOKED_THERE)) {
      looked.push({ text: `${word.word} (${times.toFixed(1)}×)`, times });
    }
  });
  looked.sort((a, b) => b.times - a.times);
  byId("reading").textContent = looked.length
    ? `Looked here: ${looked.map((word) => word.text).join(", ")}`
    : "No word looked here.";
}

function followPointer(event) {
  if (!view.candidate) return;
  const box = byId("stage").getBoundingClientRect();
  pointAt(
    Math.floor(((event.clientY - box.top) / box.height) * view.candidate.rows),
    Math.floor(((event.clientX - box.left) / box.width) * view.candidate.columns),
  );
}

function handleKey(event) {
  if (!byId("detail").open) {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    return byId("search").focus();
  }
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step) return;
  event.preventDefault();
  const [down, across] = step;
  if (view.candidate && event.target === byId("stage")) {
    const [row, column] = view.cell ?? [view.candidate.rows >> 1, view.candidate.columns >> 1];
    pointAt(row + down, column + across);
  } else if (down) {
    stepPhoto(down);
  } else if (view.candidate) {
    const index = clamp(view.word + across, view.candidate.words.length);
    byId("words").children[index].focus();
    showWord(index);
  }
}

// ---- Start ----

for (const photo of PHOTOS) {
  const text = searchable(photo.caption ?? photo.error);
  photo.text = ` ${text} ${text.replace(/\.$/, "")} `;
  photo.name = searchable(photo.file);
}
byId("heat").style.opacity = SCALE.opacity;
byId("ramp").style.background = `linear-gradient(to right, ${SCALE.colours.map((c) => `rgb(${c})`)})`;
for (let i = 0; i <= SCALE.doublings; i++) {
  byId("ticks").append(element("span", {}, `${SCALE.lowest * 2 ** i}×`));
}

const showMore = () => showCards(gallery.children.length + PAGE);
const nearEnd = (entries) => entries.at(-1).isIntersecting && showMore();
new IntersectionObserver(nearEnd, { rootMargin: "600px" }).observe(byId("more"));
byId("more").onclick = showMore;
byId("search").oninput = byId("doubtful").onchange = filter;
byId("previous").onclick = () => stepPhoto(-1);
byId("next").onclick = () => stepPhoto(1);
byId("close").onclick = () => byId("detail").close();
byId("detail").onclose = () => focusCard(view.index);
byId("photo").onload = ({ target }) =>
  byId("stage").style.setProperty("--aspect", target.naturalWidth / target.naturalHeight);
byId("stage").onpointermove = byId("stage").onpointerdown = followPointer;
byId("stage").onpointerleave = (event) =>
  event.pointerType === "mouse" && view.candidate && showWord(view.word);
document.onkeydown = handleKey;
filter();
