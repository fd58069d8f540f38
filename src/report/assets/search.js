// Finds photos by the words of their captions, tags and names, for the viewer and the library page.
"use strict";

const UNTELLING = new Set(
  `a an the of on in at to by for from with and or is are was were it its this that these those some my our his her their
   me show find all any photo photos picture pictures image images`.split(/\s+/),
);
const IRREGULAR = new Map(
  Object.entries({ people: "person", children: "child", mice: "mouse", geese: "goose", feet: "foot", teeth: "tooth" }),
);
const PLURAL_ENDINGS = [
  [/(?<=..[^s])s$/, ""], [/(?<=s|x|z|ch|sh|o)es$/, ""], [/ies$/, "y"], [/ves$/, "f"], [/ves$/, "fe"], [/men$/, "man"],
  [/(?<=...)i$/, "us"],
];
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

const folded = (text) => text.normalize("NFC").toLowerCase();
const wordsOf = (text) => folded(text).replace(/['’]s\b/g, "").match(/[\p{L}\p{M}]+|\p{N}+/gu) ?? [];

// A word and the singulars that it may be the plural of. Two words match if they share a form.
function forms(word) {
  const singulars = PLURAL_ENDINGS.map(([ending, singular]) => word.replace(ending, singular));
  return new Set([word, IRREGULAR.get(word) ?? word, ...singulars]);
}

const knownForms = new Map();

// Gives the photo `certainties`: how surely it has each form of a word. `tags` are pairs of a name and a probability.
function noteWords(photo, tags) {
  const name = photo.file.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2");
  photo.certainties = new Map();
  for (const [text, certainty] of [[photo.caption ?? photo.error, 1], [photo.file, 1], [name, 1], ...tags]) {
    for (const word of wordsOf(text)) {
      if (!knownForms.has(word)) knownForms.set(word, forms(word));
      for (const form of knownForms.get(word)) {
        photo.certainties.set(form, Math.max(certainty, photo.certainties.get(form) ?? 0));
      }
    }
  }
}

// Gives a function that says how surely a photo has the term.
function matcher(term) {
  const surest = (photo, words) => words.reduce((best, word) => Math.max(best, photo.certainties.get(word) ?? 0), 0);
  if (term.endsWith("*")) {
    const start = term.slice(0, -1);
    return (photo) => surest(photo, [...photo.certainties.keys()].filter((word) => word.startsWith(start)));
  }
  const words = wordsOf(term).map((word) => [...forms(word)]);
  const hasWords = (photo) => (words.length ? Math.min(...words.map((own) => surest(photo, own))) : 0);
  if (/^[\p{L}\p{M}'’-]+$/u.test(term) && !UNSPACED_SCRIPT.test(term)) return hasWords;
  // What is not a word, such as "img_20" or "b.jpg", may stand anywhere.
  return (photo) => Number([photo.file, photo.caption ?? ""].some((text) => folded(text).includes(term)));
}

function termsOf(query) {
  const terms = folded(query).split(/[\s,]+/).map((term) => term.replace(/^["“(]+|["”).!?:;]+$/g, "")).filter(Boolean);
  const telling = terms.filter((term) => !UNTELLING.has(term));
  return telling.length ? telling : terms;
}

// The photos that have any of the query's words. More words come first, and rare words count for more.
function searchWords(photos, query) {
  const terms = termsOf(query);
  if (!terms.length) return [...photos];
  const scores = photos.map(() => 0);
  for (const term of terms) {
    const certainties = photos.map(matcher(term));
    const rarity = 1 / (1 + certainties.reduce((sum, certainty) => sum + certainty, 0));
    certainties.forEach((certainty, i) => (scores[i] += certainty * (1 + rarity / terms.length)));
  }
  const found = [...photos.keys()].filter((i) => scores[i] > 0);
  return found.sort((a, b) => scores[b] - scores[a]).map((i) => photos[i]);
}
