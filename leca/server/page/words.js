// A sentence as words that can be picked, by mouse or keyboard.

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

// The server counts characters, and JavaScript counts an emoji as two.
export const toUnits = (text, offset) => [...text].slice(0, offset).join("").length;
export const toCharacters = (text, offset) => [...text.slice(0, offset)].length;

/** The start and end of each word. A hyphen joins two into one. */
export function wordSpans(text) {
  const spans = [];
  for (const { index, segment, isWordLike } of segmenter.segment(text)) {
    if (!isWordLike) continue;
    const joins = spans.length && text.slice(spans.at(-1).end, index) === "-";
    spans.push({ start: joins ? spans.pop().start : index, end: index + segment.length });
  }
  return spans;
}

/**
 * Fill `paragraph` with `text`, and return its words: {start, end, term, element}.
 * `termSpans[i]` is where term i stands, if it does. A term is one word, and is marked.
 */
export function showWords(paragraph, text, termSpans) {
  const terms = termSpans.flatMap((span, term) =>
    span ? { start: toUnits(text, span[0]), end: toUnits(text, span[1]), term } : []);
  const isFree = (word) => !terms.some(({ start, end }) => start < word.end && word.start < end);
  const words = [];
  let done = 0;
  paragraph.replaceChildren();
  for (const word of [...terms, ...wordSpans(text).filter(isFree)].sort((a, b) => a.start - b.start)) {
    if (word.start < done) continue; // One term may stand inside another.
    const element = document.createElement(word.term === undefined ? "span" : "mark");
    element.className = "word";
    element.role = "button";
    element.tabIndex = words.length ? -1 : 0; // Tab stops once in a sentence.
    element.textContent = text.slice(word.start, word.end);
    paragraph.append(text.slice(done, word.start), element);
    words.push({ ...word, element });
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
