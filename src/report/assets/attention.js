// One photo's words and maps, for the viewer and for the server's pages. SCALE is defined before it.
"use strict";

const LOOKED_THERE = 2; // times an even spread
const HEAT_SIDE = 224;
const SHOWN_TAGS = 8;
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const DOUBTS = { mismatch: "the caption does not fit the picture" };

const byId = (id) => document.getElementById(id);
const clamp = (value, count) => Math.max(0, Math.min(count - 1, value));
const isTyping = (target) => target.matches("input:not([type=checkbox]), textarea, select");

function percent(share) {
  if (share < 0.001) return "<0.1%";
  return `${(share * 100).toFixed(share < 0.0095 ? 1 : 0)}%`;
}

// Names and captions only ever enter the page as text nodes.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A page that edits sets `useRunnerUp(index, text)`.
const view = { candidate: null, word: 0, cell: null, useRunnerUp: null };

function clearWords() {
  view.candidate = null;
  byId("heat").hidden = byId("marker").hidden = true;
  for (const id of ["words", "candidates", "reading", "runners-up"]) byId(id).replaceChildren();
}

function showDoubt(doubt) {
  byId("doubt").textContent = doubt ? `In doubt: ${DOUBTS[doubt] ?? `the picture is ${doubt}`}.` : "";
}

// Tags are pairs of a name and a probability.
function showNotes(tags, doubt) {
  const shown = tags.slice(0, SHOWN_TAGS).map(([tag, probability]) => `${tag} ${percent(probability)}`);
  byId("tags").textContent = shown.join(", ") || "None";
  showDoubt(doubt);
}

function showCandidates(candidates) {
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

// Files of an earlier version do not mark their keywords.
function firstTellingWord(words) {
  const keyword = words.findIndex((word) => word.keyword);
  return keyword >= 0 ? keyword : Math.max(0, words.findIndex(({ word }) => !/^(an?|the)$/.test(word)));
}

function showCandidate(candidate, index) {
  view.candidate = candidate;
  press("candidates", index);
  const buttons = candidate.words.map((word, i) => {
    const show = () => showWord(i);
    const note = element("small", {}, word.unknown ? "unknown" : percent(word.probability));
    // On its way to a runner-up, the pointer crosses other words.
    const onpointermove = view.useRunnerUp ? null : show;
    return element("button", { onpointermove, onfocus: show, onclick: show }, word.spelling ?? word.word, note);
  });
  byId("words").replaceChildren(...buttons);
  const first = firstTellingWord(candidate.words);
  if (!document.activeElement.matches("input, textarea, select")) buttons[first].focus({ preventScroll: true });
  showWord(first);
}

const levelAt = (word, cell) => parseInt(word.levels.slice(2 * cell, 2 * cell + 2), 16);
const timesEven = (level) => SCALE.lowest * 2 ** ((level / 255) * SCALE.doublings);

// Levels are enlarged first and coloured afterwards, so every colour is on the scale.
function paintHeat(heat, map, width = HEAT_SIDE, height = HEAT_SIDE) {
  const { rows, columns } = map;
  const small = element("canvas", { width: columns, height: rows });
  const levels = new ImageData(columns, rows);
  for (let cell = 0; cell < rows * columns; cell++) {
    levels.data.set([levelAt(map, cell), 0, 0, 255], 4 * cell);
  }
  small.getContext("2d").putImageData(levels, 0, 0);

  Object.assign(heat, { width, height, hidden: false });
  const context = heat.getContext("2d", { willReadFrequently: true });
  context.imageSmoothingQuality = "high";
  context.drawImage(small, 0, 0, width, height);
  const pixels = context.getImageData(0, 0, width, height);
  for (let i = 0; i < pixels.data.length; i += 4) pixels.data.set(SCALE.colours[pixels.data[i]], i);
  context.putImageData(pixels, 0, 0);
}

function showRunnersUp(index) {
  const others = (view.candidate.words[index].runners_up ?? []).map(([text, probability]) => {
    const label = `${text} ${percent(probability)}`;
    return view.useRunnerUp ? element("button", { onclick: () => view.useRunnerUp(index, text) }, label) : label;
  });
  const parts = view.useRunnerUp ? others : [others.join(", ")];
  byId("runners-up").replaceChildren(...(others.length ? ["Runners-up: ", ...parts] : []));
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
  showRunnersUp(index);
  const { rows, columns } = view.candidate;
  paintHeat(byId("heat"), { rows, columns, levels: word.levels });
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
  byId("runners-up").textContent = "";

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

// Says whether the key was one of this view's.
function handleViewKey(event) {
  if (!view.candidate || event.ctrlKey || event.metaKey || event.altKey) return false;
  if (isTyping(event.target)) return false;
  const [down, across] = ARROWS[event.key] ?? [0, 0];
  if (event.key === "m") {
    byId("show-map").click();
  } else if ((down || across) && event.target === byId("stage")) {
    const [row, column] = view.cell ?? [view.candidate.rows >> 1, view.candidate.columns >> 1];
    pointAt(row + down, column + across);
  } else if (across) {
    const index = clamp(view.word + across, view.candidate.words.length);
    byId("words").children[index].focus();
    showWord(index);
  } else {
    return false;
  }
  event.preventDefault();
  return true;
}

const applyOpacity = () => (byId("heat").style.opacity = byId("show-map").checked ? SCALE.opacity : 0);
applyOpacity();
byId("show-map").onchange = applyOpacity;
byId("ramp").style.background = `linear-gradient(to right, ${SCALE.colours.map((c) => `rgb(${c})`)})`;
for (let i = 0; i <= SCALE.doublings; i++) {
  byId("ticks").append(element("span", {}, `${SCALE.lowest * 2 ** i}×`));
}
byId("photo").onload = ({ target }) =>
  byId("stage").style.setProperty("--aspect", target.naturalWidth / target.naturalHeight);
byId("stage").onpointermove = byId("stage").onpointerdown = followPointer;
byId("stage").onpointerleave = (event) =>
  event.pointerType === "mouse" && view.candidate && showWord(view.word);
