// What concerns many photos at once: the counts of their tags, and replacing words in them.
"use strict";

const LISTED_TAGS = 300;
const PREVIEWED = 100;

// ---- Tags ----

function tagCounts(photos) {
  const counts = new Map();
  for (const photo of photos) {
    for (const tag of photo.tags) counts.set(tag, (counts.get(tag) ?? 0) + 1);
  }
  return [...counts].sort(([tag, count], [other, otherCount]) => otherCount - count || (tag < other ? -1 : 1));
}

function tagRow([tag, count]) {
  const isChosen = wanted().get("tag") === tag;
  const onclick = () => want({ tag: isChosen ? "" : tag }, true);
  const filter = element("button", { className: "tag", onclick, ariaPressed: isChosen }, tag, " ", element("small", {}, count));
  const title = `Rename or remove ${tag}`;
  return element("li", {}, filter, element("button", { title, ariaLabel: title, onclick: () => openReplace(tag) }, "✎"));
}

function showTagCounts() {
  if (byId("tag-panel").hidden) return;
  const part = folded(byId("tag-search").value.trim());
  const counts = tagCounts(matches).filter(([tag]) => folded(tag).includes(part));
  byId("tag-counts").replaceChildren(...counts.slice(0, LISTED_TAGS).map(tagRow));
  if (counts.length > LISTED_TAGS) byId("tag-counts").append(element("li", {}, `and ${counts.length - LISTED_TAGS} rarer ones`));
  if (!counts.length) byId("tag-counts").append(element("li", {}, "No tags"));
}

function offerKnownTags() {
  byId("known-tags").replaceChildren(...tagCounts(library.photos).slice(0, LISTED_TAGS).map(([tag]) => new Option(tag)));
}

// ---- Replacing ----

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
const wholeWords = (pattern) => `(?<![\\p{L}\\p{N}])${pattern}(?![\\p{L}\\p{N}])`;
const inCaseOf = (old, text) => (/^\p{Lu}(?!\p{Lu})/u.test(old) ? text.replace(/^./u, (first) => first.toUpperCase()) : text);

// Gives a function from a text to its new form.
function replacer() {
  const [find, replacement] = [byId("find").value, byId("replacement").value];
  const flags = byId("match-case").checked ? "gu" : "giu";
  let pattern = byId("whole-words").checked ? wholeWords(escaped(find)) : escaped(find);
  if (byId("scope").value === "tags") pattern = `^${escaped(find.trim())}$`;
  const expression = new RegExp(pattern, flags);
  const keepsCapital = !byId("match-case").checked && find === find.toLowerCase();
  return (text) => {
    const replaced = text.replace(expression, (old) => (keepsCapital ? inCaseOf(old, replacement) : replacement));
    return replaced === text || replacement ? replaced : closedUp(replaced);
  };
}

// Takes out the spaces and commas that a deleted word leaves over.
const closedUp = (text) => text.replace(/ +(?=[ ,.!?])/g, "").replace(/,(?=,)/g, "").replace(/^[ ,]+|[ ,]+$/g, "");

// In a text sidecar the tags are part of the caption's line, and a renamed one keeps its place there.
function replacedIn(photo, replaced) {
  const scope = byId("scope").value;
  // A new tag may be several, or none.
  const renamed = (tags) => distinct(tags.flatMap((tag) => (replaced(tag) === tag ? [tag] : partsOf(replaced(tag)))));
  let caption = scope === "tags" ? photo.caption : replaced(photo.caption);
  const changesTags = scope !== "captions" && photo.tags.some((tag) => replaced(tag) !== tag);
  if (photo.sidecar === "text" && scope === "tags" && changesTags) {
    caption = caption.split("\n").map((row) => renamed(partsOf(row)).join(", ")).filter(Boolean).join("\n");
  }
  return {
    photo,
    caption: caption === photo.caption ? undefined : caption,
    tags: changesTags && photo.sidecar !== "text" ? renamed(photo.tags) : undefined,
  };
}

// The old text, with the words between its first and last difference struck out and the new ones beside them.
function difference(old, text) {
  const [before, after] = [old, text].map((own) => own.match(/[\p{L}\p{N}]+|[^]/gu) ?? []);
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (end < shorter - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  const [gone, come] = [before, after].map((parts) => parts.slice(start, parts.length - end).join(""));
  const rest = before.slice(before.length - end).join("");
  return element("div", {}, before.slice(0, start).join(""), element("del", {}, gone), element("ins", {}, come), rest);
}

let planned = [];

function showApply() {
  const count = planned.filter((own) => !own.isLeftOut).length;
  Object.assign(byId("apply"), { disabled: !count, textContent: `Change ${counted(count, "photo")}` });
}

function previewRow(own) {
  const { photo, caption, tags } = own;
  const onchange = ({ target }) => {
    own.isLeftOut = !target.checked;
    showApply();
  };
  const lines = element("div", {}, element("small", {}, photo.file));
  if (caption !== undefined) lines.append(difference(photo.caption, caption));
  if (tags) lines.append(difference(`Tags: ${photo.tags.join(", ")}`, `Tags: ${tags.join(", ")}`));
  return element("li", {}, element("label", {}, element("input", { type: "checkbox", checked: true, onchange }), lines));
}

function previewMore() {
  const shown = byId("preview").children.length;
  byId("preview").append(...planned.slice(shown, shown + PREVIEWED).map(previewRow));
  byId("preview-more").hidden = shown + PREVIEWED >= planned.length;
}

function preview() {
  const replaced = replacer();
  const changes = byId("find").value ? matches.filter((photo) => !photo.problem).map((photo) => replacedIn(photo, replaced)) : [];
  planned = changes.filter(({ caption, tags }) => caption !== undefined || tags);
  byId("whole-words").disabled = byId("scope").value === "tags";
  byId("preview").replaceChildren();
  previewMore();
  showApply();
}

function openReplace(tag) {
  if (tag) byId("find").value = byId("replacement").value = tag;
  byId("scope").value = tag ? "tags" : "both";
  const which = matches.length === library.photos.length ? "all" : "the";
  byId("replace-title").textContent = `Replace in ${which} ${counted(matches.length, "photo")}${which === "all" ? "" : " found"}`;
  showProblem("");
  preview();
  byId("replace").showModal();
  byId(tag ? "replacement" : "find").select();
}

async function applyReplace() {
  const chosen = planned.filter((own) => !own.isLeftOut);
  const label = `replacing “${byId("find").value}” in ${counted(chosen.length, "photo")}`;
  const showProgress = (done, total) => (byId("apply").textContent = `Changing: ${done} of ${total}`);
  byId("apply").disabled = true;
  if (await change(label, () => chosen, showProgress)) byId("replace").close();
  else preview();
}

library.listeners.push(showTagCounts);
byId("open-tags").onclick = () => {
  byId("open-tags").ariaExpanded = byId("tag-panel").hidden;
  byId("tag-panel").hidden = !byId("tag-panel").hidden;
  showTagCounts();
};
byId("tag-search").oninput = showTagCounts;
byId("new-tag").onfocus = offerKnownTags;
byId("open-replace").onclick = () => openReplace();
byId("cancel-replace").onclick = () => byId("replace").close();
byId("replace-form").oninput = preview;
byId("replace-form").onsubmit = instead(() => {});
byId("preview-more").onclick = previewMore;
byId("apply").onclick = applyReplace;
