// What the server's pages share: calls that carry the key, and the line that reports a problem.
"use strict";

async function call(path, options = {}) {
  const key = byId("key").value;
  const response = await fetch(path, { ...options, headers: key ? { Authorization: `Bearer ${key}` } : {} });
  if (response.status === 401) byId("unlock").hidden = false;
  if (response.ok) return response;
  const { error } = await response.json();
  throw new Error(error.message ?? error);
}

const callForJson = async (path, options) => (await call(path, options)).json();

// A dialog covers the page, so each has a line of its own.
function showProblem(text) {
  for (const line of document.querySelectorAll(".problem")) line.textContent = text;
}

function report(error) {
  if (error.name !== "AbortError") showProblem(error.message);
}

const instead = (action) => (event) => {
  event.preventDefault();
  action(event);
};
