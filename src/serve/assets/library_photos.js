// The library's photos as the page holds them, and the one way that they are changed.
"use strict";

const LONGEST_TAG = 4; // words; a longer part of a text sidecar's line is prose
const EDITS_A_CALL = 200;

// `listeners` hear of the photos that an edit or an undo has changed.
const library = { photos: [], byId: new Map(), model: "", listeners: [], changesInHand: 0 };
// Changes wait for each other, so that each starts from what the last one left.
let lastChange = Promise.resolve();

const partsOf = (line) => line.split(/[,\n]/).map((part) => part.trim()).filter(Boolean);
const isTagLike = (part) => part.split(/\s+/).length <= LONGEST_TAG && !/[.!?]$/.test(part);
const distinct = (list) => [...new Set(list)];
const without = (list, others) => list.filter((item) => !others.includes(item));
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// Adds what the page shows to a record of the server's. A text sidecar's tags are the parts between its commas.
function complete(photo) {
  photo.tags = distinct(photo.sidecar === "text" ? partsOf(photo.caption).filter(isTagLike) : photo.keywords);
  noteWords(photo, [...photo.tags, ...photo.keywords].map((tag) => [tag, 1]));
  return photo;
}

// The objects stay the same, since cards and the editor hold them.
function takeRecord(record) {
  const photo = library.byId.get(record.id) ?? {};
  for (const key of Object.keys(photo)) delete photo[key];
  return complete(Object.assign(photo, record));
}

// It waits its turn, or an old list could overtake a new edit.
function loadPhotos() {
  const loading = lastChange.then(async () => {
    library.photos = (await callForJson("library/photos")).map(takeRecord);
    library.byId = new Map(library.photos.map((photo) => [photo.id, photo]));
  });
  lastChange = loading.catch(() => {});
  return loading;
}

// ---- Changes. Each is a photo, with a new `caption`, new `tags` or both. ----

const goesToText = (photo) => (photo.sidecar ?? byId("format").value) === "text";

// Takes tags out of a line and adds others at its end. All else stays as it was typed.
function retagged(line, removed, added) {
  const kept = line.split("\n").map((row) => row.split(",").filter((part) => !removed.includes(part.trim())).join(",").trim());
  const start = kept.filter(Boolean).join("\n");
  return [start.replace(/,$/, ""), ...without(added, partsOf(start))].filter(Boolean).join(", ");
}

function editOf({ photo, caption, tags }) {
  const edit = { id: photo.id, was: photo.caption, caption, prefers_text: goesToText(photo) };
  if (!tags) return edit;
  const removed = without(photo.tags, tags);
  if (goesToText(photo)) return { ...edit, caption: retagged(caption ?? photo.caption, removed, tags) };
  return { ...edit, keywords: tags, removed_keywords: removed };
}

function showUndo(label) {
  for (const button of document.querySelectorAll(".undo")) {
    Object.assign(button, { disabled: !label, title: label ? `Undo: ${label}` : "" });
  }
}

// Gives the failures, each as a sentence.
async function send(path, body) {
  const answer = await callForJson(path, { method: "POST", body: JSON.stringify(body) });
  const changed = answer.photos.map(takeRecord);
  showUndo(answer.undo);
  for (const listener of library.listeners) listener(changed);
  return answer.failures.map(({ file, error }) => `${file}: ${error}`);
}

// Says whether all went well.
function inTurn(work) {
  library.changesInHand++;
  lastChange = lastChange.then(work).catch((error) => [error.message]).then((failures) => {
    library.changesInHand--;
    const others = failures.length > 1 ? ` (and ${counted(failures.length - 1, "other photo")})` : "";
    if (failures.length) showProblem(`Not changed: ${failures[0]}${others}`);
    return failures.length === 0;
  });
  return lastChange;
}

// `plan` gives the changes once it is their turn. One undo takes them all back.
function change(label, plan, showProgress) {
  return inTurn(async () => {
    showProblem("");
    const edits = plan().map(editOf);
    const step = String(Math.random());
    const failures = [];
    for (let i = 0; i < edits.length; i += EDITS_A_CALL) {
      showProgress?.(i, edits.length);
      failures.push(...(await send("library/edit", { step, label, edits: edits.slice(i, i + EDITS_A_CALL) })));
    }
    return failures;
  });
}

// A large step takes a while, and a second press would take back the one before it too.
async function undo() {
  const buttons = document.querySelectorAll(".undo");
  if (buttons[0].ariaBusy === "true") return;
  for (const button of buttons) Object.assign(button, { ariaBusy: true, textContent: "Undoing…" });
  await inTurn(() => {
    showProblem("");
    return send("library/undo", {});
  });
  for (const button of buttons) Object.assign(button, { ariaBusy: false, textContent: "Undo" });
}
