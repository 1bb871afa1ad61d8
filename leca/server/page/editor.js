// The form that revises the picked words. There is one, and it moves to their sentence.

import { choices } from "./choices.js";
import { $, element } from "./dom.js";
import { recall, remember } from "./storage.js";
import { focusWord, hasWord, toCharacters, wordSpans } from "./words.js";

const SUGGESTIONS = 4, WORDS_OF_A_SUGGESTION = 3;
const form = $("#editor"), fields = form.elements, suggestions = $("#suggestions");

/** The `sentence` and `side`, and its words from `first` to `last`. With no side, the whole draft. */
let picked = null;
let closed;

export const isEditing = (sentence) => picked?.sentence === sentence;
export const onClose = (listener) => (closed = listener);

/** Open on word `index` of a side, "source" or "target", or stretch the pick as far as that word. */
export function openEditor(sentence, side, index, stretch) {
  const anchor = stretch && isEditing(sentence) && picked.side === side ? picked.anchor : index;
  pick({ sentence, side, anchor, first: Math.min(anchor, index), last: Math.max(anchor, index) }, index);
}

/** Open on the whole draft, as text. */
export function openWriter(sentence) {
  pick({ sentence });
}

/** Open again as it was before a reload. */
export function restoreEditor(sentences) {
  const { id, words, ...place } = recall("editor") ?? {};
  const sentence = sentences.find((each) => each.id === id);
  if (!sentence || sentence.pending || (place.side && !sentence.words[place.side][place.last])) return;
  pick({ sentence, ...place });
  fields.words.value = words;
}

/** With a `sentence`, only if it is open there. */
export function closeEditor(sentence = picked?.sentence) {
  if (!picked || !isEditing(sentence)) return;
  if (form.contains(document.activeElement)) {
    focusWord(sentence.words[picked.side ?? "target"], picked.anchor ?? 0);
  }
  unpick();
  form.reset();
  form.hidden = true;
  save();
  queueMicrotask(closed); // After the revision that may follow.
}

/** If the whole draft is open as text, close it, and keep what was written. */
export function keepWriting() {
  if (!picked || picked.side) return;
  if (["", picked.text].includes(fields.words.value.trim())) closeEditor();
  else write();
}

function unpick() {
  for (const word of picked.sentence.row.querySelectorAll(".picked")) word.classList.remove("picked");
  picked.suggesting.abort();
  picked = null;
}

/** Words that were typed already stay in the field. */
function pick(place, focused = place.anchor) {
  const { sentence, side, first, last } = place;
  keepWriting();
  if (sentence.pending) return;
  if (picked) unpick();
  const chosen = side ? sentence.words[side].slice(first, last + 1) : [];
  const whole = side === "source" ? sentence.text : sentence.draft?.text ?? "";
  const [start, end] = side ? [chosen[0].start, chosen.at(-1).end] : [0, whole.length];
  const text = whole.slice(start, end), span = [start, end].map((offset) => toCharacters(whole, offset));
  const mark = chosen.length === 1 ? sentence.draft.marks[chosen[0].term] : undefined;
  picked = { ...place, start, text, span, mark, suggesting: new AbortController() };

  for (const word of chosen) word.element.classList.add("picked");
  const isDraft = side === "target", isOwn = (term) => `${term.span}` === `${mark.source_span}`;
  const shown = {
    require: side === "source" || mark, replace: isDraft, go_on: isDraft, write: !side,
    forbid: isDraft && hasWord(text), off: mark && !sentence.draft.required.some(isOwn),
    remove: isDraft, earlier: side, later: side,
  };
  for (const [name, isShown] of Object.entries(shown)) fields[name].hidden = !isShown;
  for (const name of ["require", "replace", "write"]) fields[name].classList.toggle("primary", fields[name] === primary());
  fields.earlier.disabled = !first;
  fields.later.disabled = !side || last === sentence.words[side].length - 1;
  form.querySelector("span").textContent =
    { source: `Translate “${text}” as`, target: `Instead of “${text}”` }[side] ?? "The whole translation";
  form.classList.toggle("writing", !side);
  fields.words.lang = choices.languages.target.replace("_", "-");
  if (!side) fields.words.value = text;
  form.hidden = false;
  sentence.row.append(form);
  if (side) focusWord(sentence.words[side], focused); // So that Shift+Tab comes back to it.
  fields.words.focus();
  suggestions.replaceChildren();
  suggestions.ariaBusy = shown.forbid;
  if (shown.forbid) suggest(picked);
  save();
}

/** The button that Enter presses. */
const primary = () => [fields.require, fields.replace, fields.write].find((button) => !button.hidden);

function save() {
  remember("editor", () => {
    const { sentence, side, anchor, first, last } = picked ?? {};
    return picked && { id: sentence.id, side, anchor, first, last, words: fields.words.value };
  });
}

/** Ask again and again how the draft could go on, each time without the words seen so far. */
async function suggest({ sentence, start, span, suggesting: { signal } }) {
  let { draft } = sentence;
  try {
    for (const seen = new Set(); seen.size < SUGGESTIONS; ) {
      draft = await sentence.ask(draft, { kind: "forbid", span }, signal);
      const rest = draft.text.slice(start);
      const spans = wordSpans(rest).filter((word) => word.isWord).slice(0, WORDS_OF_A_SUGGESTION);
      const words = rest.slice(0, spans.at(-1)?.end ?? 0);
      if (!words || seen.has(words)) break;
      seen.add(words);
      if (!suggestions.firstChild) suggestions.append("Or go on with");
      const onclick = () => revise("go_on", `Go on with “${words}”`, words);
      suggestions.append(element("button", { type: "button", lang: fields.words.lang, onclick }, words));
      span = [span[0], toCharacters(draft.text, start + spans[0].end)];
    }
  } catch {
    // The model has found no other way to go on.
  }
  if (!signal.aborted) suggestions.ariaBusy = false;
}

/** `label` is shown until the server has answered. */
function revise(kind, label, words = "", span = picked.span) {
  const { sentence } = picked;
  closeEditor();
  sentence.revise({ kind, span, words, label });
}

const write = () => revise("write", "Your translation", fields.words.value.trim());

function stretch(before, after) {
  const { sentence, side, anchor, first, last } = picked;
  pick({ sentence, side, anchor, first: first - before, last: last + after });
}

form.onsubmit = (event) => {
  event.preventDefault();
  const words = fields.words.value.trim(), { text, mark } = picked;
  if (!words) return;
  const button = event.submitter;
  if (button === fields.write) write();
  else if (button === fields.go_on) revise("go_on", `Go on with “${words}”`, words);
  else if (button === fields.replace) revise("replace", `“${words}” for “${text}”`, words);
  else revise("require", `Require “${words}”`, words, mark?.source_span);
};
fields.words.oninput = save;
fields.words.onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit(event.shiftKey && !fields.go_on.hidden ? fields.go_on : primary());
};
fields.forbid.onclick = () => revise("forbid", `Forbid “${picked.text}”`);
fields.remove.onclick = () => revise("replace", `Delete “${picked.text}”`);
fields.off.onclick = () => revise("off", "Switch the entry off", "", picked.mark.source_span);
fields.earlier.onclick = () => stretch(1, 0);
fields.later.onclick = () => stretch(0, 1);
fields.close.onclick = () => closeEditor();
document.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && closeEditor());
