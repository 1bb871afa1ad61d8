// The text, the glossary and the list of sentences. All of them live in this tab alone.

import { credentials, post, settings } from "./api.js";
import { closeEditor } from "./editor.js";
import { Sentence } from "./sentence.js";

const TYPING_PAUSE_MS = 350;
// A browser opens six connections to a server, and this leaves some for the editor.
const REQUESTS_AT_ONCE = 4;

const $ = (selector) => document.querySelector(selector);
const counted = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;

/** Every sentence seen so far, so that one that is cut and pasted keeps its revisions. */
const known = new Map();
let sentences = [], glossary = [], glossaryFile, splitting, typing;

async function split() {
  splitting?.abort();
  const { signal } = (splitting = new AbortController());
  const q = $("#text").value;
  let parts = [];
  try {
    if (q.trim()) parts = await post("sentences", { q, glossary }, signal);
    $("#error").textContent = "";
  } catch (error) {
    if (signal.aborted) return;
    $("#error").textContent = error.message;
    if (error.status === 403) $("#key").hidden = false;
  }
  const counts = new Map();
  sentences = parts.map(({ text, gap, glossary }) => {
    counts.set(text, (counts.get(text) ?? 0) + 1);
    const key = `${counts.get(text)} ${text}`;
    if (!known.has(key)) known.set(key, new Sentence(text, translateStale));
    known.get(key).useGlossary(glossary);
    return Object.assign(known.get(key), { gap });
  });
  const rows = sentences.map((sentence) => sentence.row), list = $("#sentences");
  if (rows.length !== list.children.length || rows.some((row, i) => row !== list.children[i])) {
    closeEditor();
    list.replaceChildren(...rows);
  }
  $("#draft").hidden = !rows.length;
  translateStale();
}

/** Start on the first sentences that need it, and say how far the draft is. */
function translateStale() {
  const stale = sentences.filter((sentence) => sentence.isStale);
  for (const sentence of stale.slice(0, REQUESTS_AT_ONCE)) {
    if (!sentence.running) sentence.translate().then(translateStale);
  }
  const terms = sentences.flatMap((sentence) => sentence.terms);
  const failed = sentences.filter((sentence) => sentence.failed).length;
  const facts = [counted(sentences.length, "sentence")];
  if (terms.length) facts.push(`${terms.filter((t) => t.found).length} of ${counted(terms.length, "term")}`);
  if (failed) facts.push(`${failed} failed`);
  $("#status").textContent = stale.length ? "Translating…" : facts.join(" · ");
  // A draft with a gap in it would be pasted without anyone noticing.
  $("#copy").disabled = stale.length || failed;
}

async function readGlossary(options = {}) {
  try {
    const query = new URLSearchParams({ name: glossaryFile.name, ...options });
    const { entries, notes } = await post(`glossary?${query}`, glossaryFile);
    useGlossary(entries, `${glossaryFile.name}, ${counted(entries.length, "entry", "entries")}`);
    showNotes(notes.join("\n"), false, options);
  } catch (error) {
    showNotes(error.message, true, options);
  }
}

function useGlossary(entries, name) {
  glossary = entries;
  $("#glossary-name").textContent = name;
  $("#glossary-remove").hidden = !name;
  split();
}

/** Where the reader's message names an option, such as --columns, there is a field for it. */
function showNotes(message, isError, options = {}) {
  const form = $("#glossary-notes");
  const names = settings.glossaryOptions.filter((name) => name in options || message.includes(`--${name}`));
  Object.assign(form.querySelector("p"), { textContent: message, className: isError ? "error" : "" });
  form.querySelector("span").replaceChildren(...names.map((name) => {
    const label = document.createElement("label"), input = document.createElement("input");
    label.append(` --${name} `, Object.assign(input, { name, value: options[name] ?? "", size: 10 }));
    return label;
  }));
  form.querySelector("button").hidden = !names.length;
  form.hidden = !message;
}

$("#text").oninput = () => {
  clearTimeout(typing);
  $("#copy").disabled = true;
  typing = setTimeout(split, TYPING_PAUSE_MS);
};
$("#copy").onclick = () => {
  // navigator.clipboard is missing on a page that another machine sent by plain HTTP.
  const copy = (event) => {
    event.clipboardData.setData("text/plain", sentences.map((s) => s.draft + s.gap).join(""));
    event.preventDefault();
    $("#status").textContent = "Copied";
  };
  document.addEventListener("copy", copy);
  document.execCommand("copy");
  document.removeEventListener("copy", copy);
};
$("#glossary-load").onclick = () => $("#glossary-file").click();
$("#glossary-file").onchange = ({ target }) => {
  [glossaryFile] = target.files;
  target.value = ""; // The same file may be chosen again once it is mended.
  if (glossaryFile) readGlossary();
};
$("#glossary-remove").onclick = () => {
  useGlossary([], "");
  showNotes("", false);
  $("#glossary-load").focus();
};
$("#glossary-notes").onsubmit = (event) => {
  event.preventDefault();
  readGlossary(Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value)));
};
$("#key").onsubmit = (event) => {
  event.preventDefault();
  credentials.key = event.target.elements.key.value.trim();
  event.target.hidden = true;
  $("#text").focus();
  split();
};

$("#key").hidden = !settings.keyRequired;
$("#text").lang = settings.language.source.code;
$("#direction").textContent = `${settings.language.source.name} → ${settings.language.target.name}`;
split(); // The browser may have restored a text.
