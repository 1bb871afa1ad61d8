// The form that revises the picked words. There is one, and it moves to their sentence.
//
// A revision has a `label`, and any of a `term` to require, words to `avoid`, and a `prefix`.

import { settings, translate } from "./api.js";
import { focusWord, toCharacters, wordSpans } from "./words.js";

const SUGGESTIONS = 4, WORDS_OF_A_SUGGESTION = 3;
const form = document.querySelector("#editor"), fields = form.elements;
const suggestions = form.querySelector("#suggestions");
fields.words.lang = settings.language.target.code;

/** The picked words: their sentence, side, place and text. */
let picked = null;

/** Open on word `index` of a side, "source" or "target", or stretch the pick as far as that word. */
export function openEditor(sentence, side, index, stretch) {
  const words = sentence.words[side];
  const anchor = stretch && picked?.words === words ? picked.anchor : index;
  closeEditor();
  const chosen = words.slice(Math.min(anchor, index), Math.max(anchor, index) + 1);
  const start = chosen[0].start, end = chosen.at(-1).end;
  const text = (side === "source" ? sentence.text : sentence.draft).slice(start, end);
  const terms = chosen.flatMap((word) => sentence.terms[word.term] ?? []);
  const suggesting = new AbortController();
  picked = { sentence, side, words, anchor, start, end, text, terms, suggesting };

  for (const word of chosen) word.element.classList.add("picked");
  const isFreeDraft = side === "target" && !terms.length;
  form.querySelector("span").textContent =
    side === "source" ? `Translate “${text}” as` : `Instead of “${text}”`;
  fields.forbid.textContent = `Forbid “${text}”`;
  fields.forbid.hidden = fields.go_on.hidden = !isFreeDraft;
  form.reset();
  form.hidden = false;
  sentence.row.append(form);
  focusWord(words, index); // So that Shift+Tab comes back to it.
  fields.words.focus();
  suggestions.replaceChildren();
  suggestions.ariaBusy = isFreeDraft;
  if (isFreeDraft) suggest(picked);
}

/** With a `sentence`, only if it is open there. */
export function closeEditor(sentence = picked?.sentence) {
  if (!picked || picked.sentence !== sentence) return;
  if (form.contains(document.activeElement)) focusWord(picked.words, picked.anchor);
  for (const word of picked.words) word.element.classList.remove("picked");
  picked.suggesting.abort();
  form.hidden = true;
  picked = null;
}

/** Ask again and again how the draft could go on, each time without the words seen so far. */
async function suggest({ sentence, start, text, suggesting: { signal } }) {
  const prefix = sentence.draft.slice(0, start), avoid = [text];
  try {
    while (avoid.length <= SUGGESTIONS) {
      const revisions = [...sentence.revisions.filter((r) => !r.prefix), { prefix, avoid }];
      const rest = (await translate(sentence, revisions, signal)).translatedText.slice(start);
      const spans = wordSpans(rest).slice(0, WORDS_OF_A_SUGGESTION);
      const first = spans.length && rest.slice(spans[0].start, spans[0].end);
      if (!first || avoid.includes(first)) break;
      avoid.push(first);
      const words = rest.slice(0, spans.at(-1).end), button = document.createElement("button");
      Object.assign(button, { type: "button", textContent: words, lang: fields.words.lang });
      button.onclick = () => goOn(words);
      if (!suggestions.firstChild) suggestions.append("Or go on with");
      suggestions.append(button);
    }
  } catch {
    // The server refuses to ban a word that a term needs, and then there is no more to suggest.
  }
  if (!signal.aborted) suggestions.ariaBusy = false;
}

/** Add a revision in place of those that it contradicts. */
function revise(revision, contradicts = () => false) {
  const { sentence, side, start } = picked;
  const kept = sentence.revisions.flatMap((old) => {
    if (contradicts(old)) return [];
    if (!old.prefix) return old;
    // Nothing inside a prefix can change, so it now ends before the picked words.
    const prefix = side === "target" && !revision.prefix && old.prefix.slice(0, start);
    return prefix ? beginning(prefix) : [];
  });
  closeEditor();
  sentence.revise([...kept, revision]);
}

function beginning(prefix) {
  const spans = wordSpans(prefix), from = spans.at(-WORDS_OF_A_SUGGESTION)?.start ?? 0;
  return { prefix, label: `keep up to “${prefix.slice(from).trim()}”` };
}

function goOn(words) {
  revise(beginning(picked.sentence.draft.slice(0, picked.start) + words));
}

function require(words) {
  const { sentence, side, start, end, text, terms } = picked;
  const needs = (old) => terms.some((term) => old.term === term.text);
  const bans = (old) => old.avoid === words;
  // A term of the draft is changed through its source words, which also sets its entry aside.
  const span = side === "source"
    ? [start, end].map((offset) => toCharacters(sentence.text, offset))
    : terms.length === 1 && terms[0].text === text && terms[0].source_span;
  if (span) {
    const source = [...sentence.text].slice(...span).join("");
    const overlaps = (old) => old.term?.span?.[0] < span[1] && span[0] < old.term.span[1];
    const term = { source, span, target: words, inflect: true };
    revise({ term, label: `${source} → ${words}` }, (old) => overlaps(old) || bans(old));
  } else if (words === text) {
    revise({ term: words, label: `keep ${words}` }, needs);
  } else {
    const revision = { term: words, avoid: text, label: `${words}, not ${text}` };
    revise(revision, (old) => needs(old) || bans(old));
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  const words = fields.words.value.trim();
  if (words) (event.submitter === fields.go_on ? goOn : require)(words);
};
fields.forbid.onclick = () => revise({ avoid: picked.text, label: `not ${picked.text}` });
fields.close.onclick = () => closeEditor();
document.addEventListener("keydown", (event) => event.key === "Escape" && closeEditor());
