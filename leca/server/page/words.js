// A sentence as words that can be picked, by mouse or keyboard.

import { element } from "./dom.js";

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

// The server counts characters, and JavaScript counts an emoji as two.
export const toUnits = (text, offset) => [...text].slice(0, offset).join("").length;
export const toCharacters = (text, offset) => [...text.slice(0, offset)].length;
export const sliced = (text, span) => [...text].slice(...span).join("");
export const hasWord = (text) => /[\p{L}\p{N}]/u.test(text);

/** The start and end of each word and each sign. A hyphen joins two words into one. */
export function wordSpans(text) {
  const spans = [];
  for (const { index, segment, isWordLike: isWord } of segmenter.segment(text)) {
    if (!segment.trim()) continue;
    const before = spans.at(-2), joins = isWord && before?.isWord && text.slice(before.end, index) === "-";
    spans.push({ start: joins ? spans.splice(-2)[0].start : index, end: index + segment.length, isWord });
  }
  return spans;
}

/**
 * Fill `paragraph` with `text`, and return its words: {start, end, term, element}.
 * `termSpans[i]` is where term i stands, if it does. A term is one word, and is marked.
 */
export function showWords(paragraph, text, termSpans, typedSpans) {
  const inUnits = (span) => ({ start: toUnits(text, span[0]), end: toUnits(text, span[1]) });
  const terms = termSpans.flatMap((span, term) => (span ? { ...inUnits(span), term } : []));
  const typed = typedSpans.map(inUnits);
  const meets = (word, spans) => spans.some(({ start, end }) => start < word.end && word.start < end);
  // A term may be part of a compound, whose rest is then a word of its own.
  const blanked = terms.reduce((t, { start, end }) => t.slice(0, start).padEnd(end) + t.slice(end), text);
  const words = [];
  let done = 0;
  paragraph.replaceChildren();
  for (const word of [...terms, ...wordSpans(blanked)].sort((a, b) => a.start - b.start)) {
    if (word.start < done) continue; // One term may stand inside another.
    const shown = element(word.term === undefined ? "span" : "mark", {
      className: meets(word, typed) ? "word typed" : "word",
      role: "button",
      tabIndex: words.length ? -1 : 0, // Tab stops once in a sentence.
    }, text.slice(word.start, word.end));
    paragraph.append(text.slice(done, word.start), shown);
    words.push({ ...word, element: shown });
    done = word.end;
  }
  paragraph.append(text.slice(done));
  return words;
}

export function focusWord(words, index) {
  const wanted = words[Math.max(0, Math.min(index, words.length - 1))];
  for (const word of words) word.element.tabIndex = word === wanted ? 0 : -1;
  wanted?.element.focus();
}

/** Call `pick(index, extends)` when a word is clicked, or chosen with the keys. */
export function listen(words, pick) {
  words.forEach(({ element }, index) => {
    element.onmousedown = (event) => event.shiftKey && event.preventDefault(); // No selection.
    element.onclick = (event) => pick(index, event.shiftKey);
    element.onkeydown = (event) => {
      const step = element.matches(":dir(rtl)") ? -1 : 1;
      const moves = { ArrowLeft: index - step, ArrowRight: index + step, Home: 0, End: Infinity };
      if (event.key in moves && !event.altKey) focusWord(words, moves[event.key]);
      else if (event.key === "Enter" || event.key === " ") pick(index, event.shiftKey);
      else return;
      event.preventDefault();
    };
  });
}
