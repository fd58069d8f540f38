// One photo of the library: its caption and tags to edit, and what the model makes of them.
"use strict";

const OTHER_CAPTIONS = 4;
const EXPLAINED_WORDS = 30; // a model reads only so many
const SUGGESTED_TAGS = 8;
const LEAST_SUGGESTED = 0.05;

// `shown` is the caption that was last put in the field, so any other text there is a person's typing.
const editor = { photo: null, shown: "", picture: null, opening: new AbortController(), explaining: new AbortController() };
// Typing that could not be saved, by photo. It comes back when that photo is opened.
const unsaved = new Map();

const typed = () => byId("text").value.trim();

// ---- Saving ----

async function saveCaption(caption) {
  const { photo } = editor;
  byId("text").value = editor.shown = caption;
  unsaved.set(photo, caption);
  const isSaved = await change(`the caption of ${photo.file}`, () => [{ photo, caption }]);
  if ((isSaved || caption === photo.caption) && unsaved.get(photo) === caption) unsaved.delete(photo);
  if (editor.photo === photo) showEdits();
  return isSaved;
}

function saveTyping() {
  if (editor.photo && typed() !== editor.shown.trim()) saveCaption(typed());
}

function saveTags(changed) {
  const { photo } = editor;
  change(`the tags of ${photo.file}`, () => [{ photo, tags: distinct(changed(photo.tags)) }]);
}

// ---- The caption and the tags ----

function standing(photo) {
  if (unsaved.has(photo)) return "Not saved";
  return photo.sidecar ? `In ${photo.sidecar === "text" ? "a text" : "an XMP"} sidecar` : "";
}

function showTags(photo) {
  const chip = (tag) => element("button", { title: "Remove", onclick: () => saveTags((tags) => without(tags, [tag])) }, `${tag} ×`);
  const offer = (tag) => element("button", { onclick: () => saveTags((tags) => [...tags, tag]) }, `+ ${tag}`);
  const guesses = without(distinct([...photo.keywords, ...editor.guesses]), [...photo.tags, ...photo.tags.map(folded)]);
  byId("tags").replaceChildren(...photo.tags.map(chip));
  byId("suggested").replaceChildren(...guesses.slice(0, SUGGESTED_TAGS).map(offer));
}

function showEdits() {
  const { photo } = editor;
  if (typed() === editor.shown.trim()) {
    const caption = unsaved.get(photo) ?? photo.caption;
    if (caption !== typed()) byId("text").value = caption;
    editor.shown = byId("text").value;
  }
  byId("standing").textContent = standing(photo);
  byId("format").hidden = Boolean(photo.sidecar);
  showDoubt(photo.doubt);
  showTags(photo);
  if (photo.caption !== editor.explained) explain().catch(report);
}

// ---- What the model makes of them ----

async function askModel(settings, signal) {
  const body = await editor.picture;
  return callForJson(`caption?${new URLSearchParams({ model: library.model, ...settings })}`, { method: "POST", body, signal });
}

// The caption without the tags that a text sidecar has before and after it.
function proseOf(photo) {
  const prose = photo.sidecar === "text" ? partsOf(photo.caption).filter((part) => !isTagLike(part)) : [];
  if (!prose.length) return photo.caption;
  return photo.caption.slice(photo.caption.indexOf(prose[0]), photo.caption.lastIndexOf(prose.at(-1)) + prose.at(-1).length);
}

async function explain() {
  editor.explaining.abort();
  const { signal } = (editor.explaining = new AbortController());
  const { photo } = editor;
  const index = view.candidate && view.word;
  editor.explained = photo.caption;
  view.candidate = null;
  for (const id of ["words", "runners-up", "reading"]) byId(id).replaceChildren();
  if (!wordsOf(photo.caption).length) return;
  const start = proseOf(photo).split(/\s+/).slice(0, EXPLAINED_WORDS).join(" ");
  try {
    const record = await askModel({ view: 1, tags: 1, "min-tag": LEAST_SUGGESTED, explain: start }, signal);
    signal.throwIfAborted();
    editor.guesses = record.tags.map(({ tag }) => tag);
    showTags(photo);
    showCandidate(record.view[0], -1);
    if (index) showWord(clamp(index, view.candidate.words.length));
    if (index === null) byId("heat").hidden = true; // to judge a caption, one must first see the photo
    if (index === null && meantQuery()) await showQueryMap();
  } catch (error) {
    if (!signal.aborted) byId("reading").textContent = `There are no maps for this caption: ${error.message}`;
  }
}

async function showQueryMap() {
  const { signal } = editor.opening;
  const map = await (editor.queryMap ??= fetchMap(editor.photo, signal));
  signal.throwIfAborted();
  paintHeat(byId("heat"), map);
  press("words", -1);
  byId("query-map").setAttribute("aria-pressed", true);
  byId("reading").textContent = `The map shows where the photo matches “${meantQuery()}”.`;
  byId("runners-up").replaceChildren();
}

// Where each of the model's words stands in the caption, as a start and an end.
function spansOf(caption, words) {
  let end = Math.max(0, caption.indexOf(proseOf(editor.photo)));
  return words.map(({ word }) => {
    const pattern = new RegExp(wholeWords(escaped(word)), "giu");
    pattern.lastIndex = end;
    const found = pattern.exec(caption);
    if (found) end = pattern.lastIndex;
    return found && [found.index, end];
  });
}

// The words of one name, such as "fire hydrant", are replaced together. They share a map, and the first has their probability.
function useRunnerUp(index, text) {
  const { words } = view.candidate;
  const caption = typed();
  const continues = (word) => word?.levels === words[index].levels && word.probability === 1;
  let last = index;
  while (continues(words[last + 1])) last++;
  const spans = spansOf(caption, words).slice(index, last + 1);
  if (spans.includes(null)) return showProblem(`“${words[index].word}” is no longer in the caption.`);
  const [start, end] = [spans[0][0], spans.at(-1)[1]];
  const before = caption.slice(0, start).replace(/(?<=^|\s)(a)n?(?= $)/i, /^[aeiou]/.test(text) ? "$1n" : "$1");
  saveCaption(before + inCaseOf(caption.slice(start, end), text) + caption.slice(end));
}

async function suggestCaptions() {
  const { signal } = editor.opening;
  byId("suggest").hidden = true;
  const { candidates } = await askModel({ top: OTHER_CAPTIONS, beam: OTHER_CAPTIONS }, signal);
  signal.throwIfAborted();
  const { photo } = editor;
  const line = (caption) => {
    const isAllTags = photo.sidecar === "text" && partsOf(photo.caption).every(isTagLike);
    return isAllTags ? `${photo.caption}, ${caption}` : photo.caption.replace(proseOf(photo), () => caption);
  };
  const offer = ({ caption }) => element("li", {}, element("button", { onclick: () => saveCaption(line(caption)) }, caption));
  byId("candidates").replaceChildren(...candidates.map(offer));
}

// ---- Opening ----

function openEditor(photo) {
  saveTyping();
  editor.opening.abort();
  const { signal } = (editor.opening = new AbortController());
  Object.assign(editor, { photo, shown: "", guesses: [], explained: null, queryMap: null, picture: fetchPicture(photo, "large", signal) });
  byId("photo").removeAttribute("src");
  editor.picture.then((blob) => signal.aborted || showPicture(byId("photo"), blob)).catch(report);
  byId("text").value = byId("new-tag").value = "";
  byId("suggest").hidden = false;
  Object.assign(byId("query-map"), { hidden: !meantQuery(), textContent: `Where is “${meantQuery()}”?` });
  byId("query-map").setAttribute("aria-pressed", false);
  showProblem(photo.problem ?? "");
  showEdits();
}

function closeEditor() {
  if (byId("detail").open) return; // the event comes late, and a photo has been opened since
  saveTyping();
  editor.opening.abort();
  editor.explaining.abort();
  editor.photo = null;
}

function handleEditorKey(event) {
  const hasControl = event.ctrlKey || event.metaKey;
  const field = { e: "text", t: "new-tag" }[event.key];
  if (event.key === "z" && hasControl && !isTyping(event.target)) {
    undo();
  } else if (!byId("detail").open || event.isComposing) {
    return;
  } else if (event.key === "Enter" && hasControl) {
    saveCaption(typed());
    stepPhoto(1);
  } else if (event.key === "Enter" && event.target === byId("text") && !event.shiftKey) {
    saveCaption(typed());
  } else if (field && !hasControl && !isTyping(event.target)) {
    byId(field).focus();
  } else {
    return;
  }
  event.preventDefault();
}

view.useRunnerUp = useRunnerUp;
library.listeners.push((changed) => changed.includes(editor.photo) && showEdits());
byId("text").onblur = (event) => event.relatedTarget !== byId("save") && document.hasFocus() && saveTyping();
byId("save").onclick = () => saveCaption(typed());
byId("add-tag").onsubmit = instead(() => {
  const added = partsOf(byId("new-tag").value);
  byId("new-tag").value = "";
  if (added.length) saveTags((tags) => [...tags, ...added]);
});
byId("suggest").onclick = () => suggestCaptions().catch(report);
byId("query-map").onclick = () => showQueryMap().catch(report);
for (const name of ["focusin", "click"]) {
  byId("words").addEventListener(name, () => byId("query-map").setAttribute("aria-pressed", false));
}
byId("detail").addEventListener("close", closeEditor);
for (const button of document.querySelectorAll(".undo")) button.onclick = undo;
document.addEventListener("keydown", handleEditorKey);
addEventListener("beforeunload", (event) => {
  if (library.changesInHand || unsaved.size || (editor.photo && typed() !== editor.shown.trim())) event.preventDefault();
});
