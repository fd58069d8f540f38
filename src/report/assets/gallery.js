// Cards, and the dialog that steps through them, for the viewer and the library page. It follows attention.js.
"use strict";

const PAGE = 120;

const gallery = byId("gallery");
let matches = [];
let opened = 0;
// Where a page gets its photos: `picture(photo)` gives a card's picture, and `open(photo)` fills the dialog.
let source = null;

// ---- Gallery ----

const trustIn = (photo) => photo.match ?? photo.confidence;

function cardNote(photo) {
  const trust = trustIn(photo) >= 0 && `${photo.match >= 0 ? "fit " : ""}${percent(trustIn(photo))}`;
  return [photo.is_persons && "your words", trust, photo.doubt, photo.file].filter(Boolean).join(" · ");
}

function card(photo, index) {
  const button = element("button", { className: photo.error ? "card failed" : "card" });
  if (photo.error) {
    button.append(element("span", {}, photo.error), element("small", {}, photo.file));
  } else {
    button.append(source.picture(photo), element("span", {}, photo.caption), element("small", {}, cardNote(photo)));
    button.onclick = () => openPhoto(index);
  }
  button.onkeydown = (event) => moveAmongCards(event, index);
  return element("li", {}, button);
}

function showCards(count) {
  const shown = gallery.children.length;
  for (const [i, photo] of matches.slice(shown, count).entries()) gallery.append(card(photo, shown + i));
  byId("more").hidden = gallery.children.length >= matches.length;
}

function focusCard(index) {
  showCards(index + 1);
  gallery.children[index]?.firstChild.focus();
}

function moveAmongCards(event, index) {
  const columns = getComputedStyle(gallery).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step || event.altKey) return;
  event.preventDefault();
  focusCard(clamp(index + step, matches.length));
}

const belief = (photo) => (trustIn(photo) ?? 2) - (photo.doubt ? 1 : 0);

function showMatches(photos, total) {
  matches = byId("doubtful").checked ? [...photos].sort((a, b) => belief(a) - belief(b)) : photos;
  byId("count").textContent = `${matches.length} of ${total} photos`;
  gallery.replaceChildren();
  showCards(PAGE);
  scrollTo(0, 0);
}

// ---- One photo ----

function openPhoto(index) {
  const photo = matches[(opened = index)];
  byId("file").textContent = photo.file;
  byId("photo").alt = photo.caption;
  clearWords();
  byId("previous").disabled = neighbour(-1) < 0;
  byId("next").disabled = neighbour(1) < 0;
  source.open(photo);
  if (!byId("detail").open) byId("detail").showModal();
}

function neighbour(step) {
  let index = opened + step;
  while (matches[index]?.error) index += step;
  return matches[index] ? index : -1;
}

function stepPhoto(step) {
  if (neighbour(step) >= 0) openPhoto(neighbour(step));
}

// Up and down belong to a text field while it has the focus. The page keys never do.
function photoStep(event) {
  const paged = { PageUp: -1, PageDown: 1 }[event.key];
  return paged ?? (isTyping(event.target) ? 0 : ARROWS[event.key]?.[0]);
}

function handleGalleryKey(event) {
  if (!byId("detail").open) {
    if (event.key !== "/" || isTyping(event.target)) return;
    event.preventDefault();
    return byId("search").focus();
  }
  if (handleViewKey(event) || !photoStep(event)) return;
  event.preventDefault();
  stepPhoto(photoStep(event));
}

// ---- Start ----

const showMore = () => showCards(gallery.children.length + PAGE);
const nearEnd = (entries) => entries.at(-1).isIntersecting && showMore();
new IntersectionObserver(nearEnd, { rootMargin: "600px" }).observe(byId("more"));
byId("more").onclick = showMore;
byId("previous").onclick = () => stepPhoto(-1);
byId("next").onclick = () => stepPhoto(1);
byId("close").onclick = () => byId("detail").close();
byId("detail").addEventListener("close", () => focusCard(opened));
document.addEventListener("keydown", handleGalleryKey);
