// The text and the list of its sentences.

import { connection, credentials, post, settings, wake, withoutFlags } from "./api.js";
import { choices, onChoice } from "./choices.js";
import { $, counted, element } from "./dom.js";
import { closeEditor, isEditing, keepWriting, onClose, restoreEditor } from "./editor.js";
import { followed, orphans } from "./following.js";
import { entries, onGlossary, saveTerms } from "./glossary.js";
import { Sentence } from "./sentence.js";
import { recall, remember } from "./storage.js";

const TYPING_PAUSE_MS = 350;
// A browser opens six connections to a server, and this leaves some for revisions.
const REQUESTS_AT_ONCE = 4;

/** For each direction, the text's `sentences`, and the revised ones that were `removed` from it. */
const works = {};
for (const [key, lists] of Object.entries(recall("works") ?? {})) {
  const [sentences, removed] = [lists.sentences, lists.removed].map((list) => list.map((s) => new Sentence(s, update)));
  works[key] = { sentences, removed };
}
const work = () => (works[choices.key] ??= { sentences: [], removed: [] });
/** Whether the sentences are those of the text as it is now. */
let isSplit = false;
let splitting, typing, waitingFor, onUpdate;

function outdate() {
  clearTimeout(typing);
  splitting?.abort();
  isSplit = false;
  update();
}

async function split() {
  outdate();
  const { signal } = (splitting = new AbortController()), q = $("#text").value;
  let parts;
  try {
    parts = q.trim() ? await post("sentences", { q, ...choices.languages, glossary: entries() }, signal) : [];
  } catch (error) {
    if (signal.aborted) return;
    $("#error").textContent = `This was not translated: ${withoutFlags(error.message)}.`;
    return update();
  }
  // A revision that is on its way has to arrive first, so that it can follow its sentence.
  while (work().sentences.some((sentence) => sentence.pending)) {
    await new Promise((resume) => (onUpdate = resume));
    if (signal.aborted) return;
  }
  $("#error").textContent = "";
  const make = (text, from) => new Sentence({ text, origin: from && { id: from.id, draft: from.draft } }, update);
  const old = work().sentences;
  works[choices.key] = followed(old, work().removed, parts.map((part) => part.unwrapped), make);
  const present = new Set(work().sentences);
  leave(old.filter((sentence) => !present.has(sentence)));
  for (const [i, part] of parts.entries()) {
    Object.assign(work().sentences[i], { gap: part.target_gap, entries: JSON.stringify(part.glossary) });
  }
  isSplit = true;
  showSentences();
}

function leave(sentences) {
  for (const sentence of sentences) {
    closeEditor(sentence);
    sentence.stop();
  }
}

/** A row that stays is not touched, so that it keeps the focus and an open editor. */
function showSentences() {
  const { sentences, removed } = work(), list = $("#sentences");
  const rows = new Set(sentences.map((sentence) => sentence.row));
  for (const row of [...list.children]) if (!rows.has(row)) row.remove();
  let next = list.firstChild;
  for (const row of rows) {
    if (row === next) next = next.nextSibling;
    else list.insertBefore(row, next);
  }
  for (const sentence of sentences) sentence.show();
  $("#draft").hidden = !rows.size;
  $("#text").lang = choices.languages.source.replace("_", "-");

  const left = orphans(sentences, removed).filter((sentence) => sentence.draft);
  $("#removed summary").textContent = `${counted(left.length, "revised sentence")} no longer in the text`;
  $("#removed ol").replaceChildren(...left.map(({ text, draft }) => element("li", {},
    element("p", { className: "was", dir: "auto" }, text), element("p", { dir: "auto" }, draft.text))));
  $("#removed").hidden = !left.length;
  update();
}

/** Start on the revisions and on the first sentences that need it, and say how far the draft is. */
function update() {
  const { sentences } = work(), stale = sentences.filter((sentence) => sentence.isStale);
  const first = isSplit ? stale.filter((sentence) => !isEditing(sentence)).slice(0, REQUESTS_AT_ONCE) : [];
  for (const sentence of [...stale.filter((each) => each.pending), ...first]) {
    if (!sentence.isRunning) sentence.translate();
  }
  const isBusy = stale.length || (!isSplit && !$("#error").textContent);
  $("#status").textContent = isBusy ? (waitingFor ? "Waiting…" : "Translating…") : summary(sentences);
  // A draft with a gap in it would be pasted without anyone noticing.
  $("#copy").disabled = !isSplit || stale.length || sentences.some((sentence) => !sentence.draft?.text);
  $("#save").hidden = !sentences.some((sentence) => sentence.draft?.required.length);
  remember("works", () => works);
  onUpdate?.();
}

function summary(sentences) {
  const marks = sentences.flatMap((sentence) => sentence.draft?.marks ?? []);
  const warnings = sentences.flatMap((sentence) => sentence.draft?.warnings ?? []).length;
  const failed = sentences.filter((sentence) => sentence.hasFailed).length;
  const facts = [counted(sentences.length, "sentence")];
  if (marks.length) facts.push(`${marks.filter((m) => m.target_span).length} of ${counted(marks.length, "term")}`);
  if (warnings) facts.push(counted(warnings, "warning"));
  if (failed) facts.push(`${failed} failed`);
  return facts.join(" · ");
}

$("#text").oninput = () => {
  remember("text", () => $("#text").value);
  keepWriting();
  outdate();
  typing = setTimeout(split, TYPING_PAUSE_MS);
};
$("#copy").onclick = () => {
  // navigator.clipboard is missing on a page that another machine sent by plain HTTP.
  const copy = (event) => {
    event.clipboardData.setData("text/plain", work().sentences.map((s) => s.draft.text + s.gap).join(""));
    event.preventDefault();
    $("#status").textContent = "Copied";
  };
  document.addEventListener("copy", copy);
  document.execCommand("copy");
  document.removeEventListener("copy", copy);
};
$("#save").onclick = () => saveTerms(work().sentences.flatMap((sentence) => sentence.draft?.required ?? []));
$("#key").onsubmit = (event) => {
  event.preventDefault();
  credentials.key = event.target.elements.key.value.trim();
  event.target.hidden = true;
  $("#text").focus();
  wake();
};
connection.addEventListener("wait", ({ detail }) => {
  if (detail === "key") $("#key").hidden = false;
  $("#key .error").textContent = detail === "key" && credentials.key ? "That key is wrong." : "";
  $("#offline").hidden = detail !== "server";
  if (waitingFor === detail) return;
  waitingFor = detail;
  update();
});
onChoice(({ target }) => {
  if (target === $("#formality")) return showSentences();
  isSplit = false;
  keepWriting();
  leave(Object.values(works).flatMap(({ sentences }) => sentences));
  showSentences();
  split();
});
onGlossary(split);
onClose(update);

$("#key").hidden = !settings.keyRequired;
$("#text").value = recall("text") ?? $("#text").value;
showSentences();
restoreEditor(work().sentences);
split();
