// The library page's gallery: what is searched for, the cards' pictures, and the scan's progress.
"use strict";

const TYPING_PAUSE = 300; // milliseconds
const SCAN_PAUSE = 700;

// What is shown is in the address, so that a reload keeps it and Back returns to it.
const wanted = () => new URLSearchParams(location.hash.slice(1));
const meantQuery = () => (wanted().get("way") === "words" ? null : wanted().get("q"));
let searching = new AbortController();

function want(changes, isNewPlace) {
  const settings = wanted();
  for (const [name, value] of Object.entries(changes)) {
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
  history[isNewPlace ? "pushState" : "replaceState"](null, "", `#${settings}`);
  return showWanted();
}

// ---- Pictures. They are fetched, since an <img> cannot send the key. ----

async function fetchPicture(photo, size, signal) {
  const settings = new URLSearchParams({ id: photo.id, size, stamp: photo.stamp });
  return (await call(`library/picture?${settings}`, { signal })).blob();
}

async function showPicture(image, blob) {
  const url = (image.src = URL.createObjectURL(blob));
  await image.decode().catch(() => {}); // another photo may have taken its place
  URL.revokeObjectURL(url);
}

const fetchMap = (photo, signal) =>
  callForJson(`library/map?${new URLSearchParams({ id: photo.id, q: meantQuery() })}`, { signal });

// A map takes a run of the model, so cards ask one at a time, and only while they are on the page.
let lastMap = Promise.resolve();
function showCardMap(frame, photo) {
  const paint = async () => {
    if (!frame.isConnected) return;
    const map = await fetchMap(photo, searching.signal);
    const { naturalWidth, naturalHeight } = frame.firstChild;
    const heat = element("canvas", {});
    paintHeat(heat, map, Math.ceil(naturalWidth / 2), Math.ceil(naturalHeight / 2));
    heat.style.opacity = SCALE.opacity;
    frame.append(heat);
  };
  lastMap = lastMap.then(paint).catch(report);
}

async function fillFrame(frame) {
  try {
    await showPicture(frame.firstChild, await fetchPicture(frame.photo, "small", searching.signal));
    if (byId("why").checked && meantQuery()) showCardMap(frame, frame.photo);
  } catch (error) {
    frame.title = error.message;
  }
}

const frames = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    frames.unobserve(target);
    fillFrame(target);
  }
}, { rootMargin: "300px" });

function cardPicture(photo) {
  const frame = element("div", { className: "picture", photo }, element("img", { alt: "" }));
  frames.observe(frame);
  return frame;
}

// An edited photo keeps its place, so that nothing moves under a person who is working through them.
function refreshCards(changed) {
  const photos = new Set(changed);
  [...gallery.children].forEach((item, index) => {
    if (!photos.has(matches[index])) return;
    item.querySelector("span").textContent = matches[index].caption;
    item.querySelector("small").textContent = cardNote(matches[index]);
  });
}

// ---- Searching ----

async function find(settings, signal) {
  const [query, like] = [settings.get("q") ?? "", settings.get("like")];
  if (!like && !meantQuery()) return { photos: searchWords(library.photos, query) };
  const answer = await callForJson(`library/search?${new URLSearchParams(like ? { like } : { q: query })}`, { signal });
  const ids = like || settings.has("weak") || !answer.good ? answer.ids : answer.ids.slice(0, answer.good);
  const photos = ids.map((id) => library.byId.get(id)).filter(Boolean);
  return { photos, isWeak: !like && !answer.good, hasWeaker: ids.length < answer.ids.length };
}

function showSettings(settings) {
  if (byId("search").value.trim() !== (settings.get("q") ?? "")) byId("search").value = settings.get("q") ?? "";
  byId("way").value = settings.get("way") ?? "meaning";
  byId("doubtful").checked = settings.has("doubtful");
  byId("why").checked = settings.has("why");
  byId("why-label").hidden = !meantQuery();
  const labels = { like: `Like ${library.byId.get(settings.get("like"))?.file}`, tag: `Tagged ${settings.get("tag")}` };
  const chip = (name) => element("button", { title: "Remove", onclick: () => want({ [name]: "" }, true) }, `${labels[name]} ×`);
  byId("filters").replaceChildren(...Object.keys(labels).filter((name) => settings.has(name)).map(chip));
}

function noticeFor(photos, isWeak) {
  if (!library.photos.length) return byId("scan").hidden ? "There are no photos in this folder." : "";
  if (!photos.length) return "Nothing matches.";
  return isWeak ? "Nothing matches well. These are the nearest." : "";
}

async function showWanted() {
  const settings = wanted();
  searching.abort();
  const { signal } = (searching = new AbortController());
  showSettings(settings);
  showProblem("");
  gallery.ariaBusy = true;
  try {
    const { photos, isWeak, hasWeaker } = await find(settings, signal);
    signal.throwIfAborted();
    const tagged = settings.has("tag") ? photos.filter((photo) => photo.tags.includes(settings.get("tag"))) : photos;
    frames.disconnect();
    byId("detail").close();
    showMatches(tagged, library.photos.length);
    byId("notice").textContent = noticeFor(tagged, isWeak);
    byId("weaker").hidden = !hasWeaker;
    byId("fresh").hidden = true;
    showTagCounts();
  } catch (error) {
    report(error);
  }
  if (!signal.aborted) gallery.ariaBusy = false;
}

// ---- The scan ----

function showStatus(status) {
  library.model = status.model;
  document.title = byId("title").textContent = status.name;
  byId("unlock").hidden = true;
  byId("scan").hidden = !status.scanning;
  byId("rescan").disabled = status.scanning;
  Object.assign(byId("progress"), { max: status.total || 1, value: status.done });
  const work = status.checking ? "Checking captions" : "Reading photos";
  byId("scan-text").textContent = status.total ? `${work}: ${status.done} of ${status.total}` : "Looking for changes";
  const others = status.unread > 1 ? ` (and ${counted(status.unread - 1, "other file")})` : "";
  byId("unread").textContent = status.unread ? `Could not read ${status.first_unread}${others}` : "";
  showUndo(status.undo);
  return status;
}

// New sidecars are of the kind that most of the folder's are.
function chooseFormat() {
  const count = (kind) => library.photos.filter((photo) => photo.sidecar === kind).length;
  byId("format").value = count("text") > count("xmp") ? "text" : "xmp";
}

// Nothing moves under a person who is in the middle of something.
async function showFreshList() {
  const isFirst = !library.photos.length;
  await loadPhotos();
  if (isFirst) chooseFormat();
  if (isFirst || (scrollY === 0 && !document.querySelector("dialog[open]"))) await showWanted();
  else byId("fresh").hidden = false;
}

// While a scan runs, the page lists what is ready each time that this has doubled.
async function followScan() {
  let status = showStatus(await callForJson("library/status"));
  let listedAt = -1;
  while (status.scanning) {
    const ready = status.checking ? Infinity : status.done;
    if (ready > 2 * listedAt) {
      listedAt = ready;
      await showFreshList();
    }
    await new Promise((resolve) => setTimeout(resolve, SCAN_PAUSE));
    status = showStatus(await callForJson("library/status"));
  }
  await showFreshList();
  if (status.error) showProblem(status.error);
}

// ---- Start ----

let typing = 0;
function searchTyped() {
  clearTimeout(typing);
  const way = byId("way").value === "words" ? "words" : "";
  want({ q: byId("search").value.trim(), way, like: "", weak: "" }, wanted().has("like"));
}

source = { picture: cardPicture, open: openEditor };
library.listeners.push(refreshCards);
byId("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(searchTyped, TYPING_PAUSE);
};
byId("finder").onsubmit = byId("way").onchange = instead(searchTyped);
for (const name of ["doubtful", "why"]) byId(name).onchange = ({ target }) => want({ [name]: target.checked ? "1" : "" });
byId("similar").onclick = () => want({ like: matches[opened].id, q: "", tag: "", doubtful: "" }, true);
byId("weaker").onclick = async () => {
  const count = matches.length;
  await want({ weak: "1" });
  focusCard(count);
};
byId("fresh").onclick = showWanted;
byId("rescan").onclick = () => call("library/rescan", { method: "POST" }).then(followScan).catch(report);
byId("unlock").onsubmit = instead(() => followScan().catch(report));
addEventListener("popstate", showWanted);
followScan().catch(report);
