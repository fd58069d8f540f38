// The server's page: one photo, sent again whenever a setting changes. It follows attention.js and client.js.
"use strict";

const SMALLEST_REGION = 0.03; // of a side; a shorter drag is a tap
const sent = { file: null, region: null, question: "", request: new AbortController() };
let models = [];

// ---- Asking the server ----

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

const canTalk = () => models.find(({ id }) => id === byId("model").value)?.language_model;

function query() {
  const settings = new URLSearchParams({ model: byId("model").value, stream: 1, view: 1, tags: 1 });
  if (sent.region) settings.set("region", sent.region.map((edge) => edge.toFixed(4)).join());
  if (canTalk() && sent.question) settings.set("ask", sent.question);
  else if (canTalk() && byId("long").checked) settings.set("style", "long");
  return settings;
}

function showRecord(record) {
  Object.assign(byId("photo"), { src: record.thumbnail, alt: record.caption });
  byId("caption").textContent = record.caption;
  byId("writer").textContent = `by ${record.model}`;
  byId("problem").textContent = record.warning ?? "";
  showNotes(record.tags.map(({ tag, probability }) => [tag, probability]), record.doubt);
  showCandidates(record.view);
}

async function describe() {
  if (!sent.file) return;
  sent.request.abort();
  const { signal } = (sent.request = new AbortController());
  clearWords();
  for (const id of ["caption", "problem", "tags", "doubt", "writer"]) byId(id).replaceChildren();
  byId("caption").ariaBusy = true;
  try {
    const response = await call(`caption?${query()}`, { method: "POST", body: sent.file, signal });
    for await (const line of jsonLines(response)) {
      signal.throwIfAborted();
      if (line.error) throw new Error(line.error);
      if (line.view) showRecord(line);
      else byId("caption").append(line.text);
    }
  } catch (error) {
    report(error);
  }
  if (!signal.aborted) byId("caption").ariaBusy = false;
}

// ---- Settings ----

function chooseModel() {
  const talker = models.find((model) => model.language_model);
  byId("question").disabled = byId("send").disabled = byId("long").disabled = !canTalk();
  byId("question").placeholder = canTalk()
    ? "Ask about the photo"
    : talker ? `To ask, choose ${talker.id}` : "To ask, pull smolvlm-256m";
  describe();
}

async function listModels() {
  models = (await callForJson("v1/models")).data;
  byId("model").replaceChildren(...models.map(({ id }) => new Option(id, id)));
  byId("unlock").hidden = true;
  byId("problem").replaceChildren();
  chooseModel();
}

// The browser's own picture stands in until the server's comes, which knows more formats.
function takePhoto(file) {
  if (!file) return;
  URL.revokeObjectURL(byId("original").href);
  byId("original").href = byId("photo").src = URL.createObjectURL(file);
  byId("photo").alt = byId("question").value = byId("picker").value = "";
  byId("invitation").hidden = true;
  byId("work").hidden = false;
  Object.assign(sent, { file, question: "" });
  setRegion(null);
}

// ---- A region, as [x, y, width, height] from 0 to 1 ----

let corner = null;

function drawRegion(region) {
  byId("region").hidden = !region;
  const [left, top, width, height] = (region ?? []).map((edge) => `${100 * edge}%`);
  Object.assign(byId("region").style, { left, top, width, height });
}

function setRegion(region) {
  corner = null;
  sent.region = region;
  byId("whole").hidden = !region;
  drawRegion(region);
  describe();
}

// Rounded down, so that it never passes the photo's edge.
function around(...points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => Math.floor(point[axis] * 1e4) / 1e4));
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return [x, y, Math.max(...xs) - x, Math.max(...ys) - y];
}

function pointOf(event) {
  const box = byId("stage").getBoundingClientRect();
  const shares = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  return shares.map((share) => Math.max(0, Math.min(1, share)));
}

function dragged(event) {
  const region = corner && around(...corner, pointOf(event));
  return region && Math.min(region[2], region[3]) >= SMALLEST_REGION ? region : null;
}

function startDrag(event) {
  if (event.button !== 0) return;
  corner = [pointOf(event)];
  byId("stage").setPointerCapture(event.pointerId);
}

function endDrag(event) {
  if (dragged(event)) return setRegion(dragged(event));
  corner = null;
  drawRegion(sent.region);
}

function markCorner() {
  const { rows, columns } = view.candidate;
  const [row, column] = view.cell;
  const cell = [[column / columns, row / rows], [(column + 1) / columns, (row + 1) / rows]];
  if (corner) return setRegion(around(...corner, ...cell));
  corner = cell;
  drawRegion(around(...cell));
}

function handleKey(event) {
  if (handleViewKey(event)) return;
  if (event.key === "Escape" && (sent.region || corner)) setRegion(null);
  if (event.key === "Enter" && event.target === byId("stage") && view.candidate && view.cell) markCorner();
}

// ---- Start ----

byId("choose").onclick = () => byId("picker").click();
byId("picker").onchange = ({ target }) => takePhoto(target.files[0]);
document.ondragover = instead(() => {});
document.ondrop = instead((event) => takePhoto(event.dataTransfer.files[0]));
document.onpaste = (event) => takePhoto(event.clipboardData.files[0]);
document.onkeydown = handleKey;
byId("model").onchange = chooseModel;
byId("long").onchange = () => {
  sent.question = byId("question").value = "";
  describe();
};
byId("whole").onclick = () => setRegion(null);
byId("unlock").onsubmit = instead(() => listModels().catch(report));
byId("ask").onsubmit = instead(() => {
  sent.question = byId("question").value.trim();
  describe();
});
byId("stage").addEventListener("pointerdown", startDrag);
byId("stage").addEventListener("pointermove", (event) => event.buttons && drawRegion(dragged(event) ?? sent.region));
byId("stage").addEventListener("pointerup", endDrag);
listModels().catch(report);
