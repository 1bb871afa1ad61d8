// Which sentence of an edited text is which of the text before.

/** A changed sentence has at least this share of its pairs of letters in common with the old. */
const ALIKE = 0.6;

/**
 * `old` are the sentences so far, `removed` the revised ones that left the text earlier, and `texts`
 * the new ones. `make(text, origin)` makes a sentence that takes over the revisions of `origin`.
 * Returns the new `sentences` and `removed`.
 */
export function followed(old, removed, texts, make) {
  // The two ends come first, which tells equal sentences apart.
  const most = Math.min(old.length, texts.length);
  let head = 0, tail = 0;
  while (head < most && old[head].text === texts[head]) head++;
  while (head + tail < most && old.at(-1 - tail).text === texts.at(-1 - tail)) tail++;

  const loose = [...old.slice(head, old.length - tail), ...removed];
  const byText = Map.groupBy(loose, (sentence) => sentence.text);
  const middle = texts.slice(head, texts.length - tail).map((text) => byText.get(text)?.shift() ?? text);
  const sentences = [...old.slice(0, head), ...middle, ...old.slice(old.length - tail)];
  const present = new Set(sentences);
  removed = loose.filter((sentence) => sentence.isRevised && !present.has(sentence));

  // While a sentence is being typed, each version starts from the last one that was revised.
  const origins = orphans(sentences, removed).filter((sentence) => sentence.draft);
  const pairs = sentences.flatMap((text, index) => typeof text !== "string" ? [] :
    origins.map((origin) => ({ index, origin, share: likeness(text, origin.text) })));
  const taken = new Set();
  for (const { index, origin } of pairs.filter((p) => p.share >= ALIKE).sort((a, b) => b.share - a.share)) {
    if (taken.has(origin) || typeof sentences[index] !== "string") continue;
    sentences[index] = make(sentences[index], origin);
    taken.add(origin);
  }
  return { sentences: sentences.map((each) => (typeof each === "string" ? make(each) : each)), removed };
}

/** The removed sentences whose revisions no other has taken over. */
export function orphans(sentences, removed) {
  const heirs = new Set([...sentences, ...removed].map((sentence) => sentence.origin?.id));
  return removed.filter((sentence) => !heirs.has(sentence.id));
}

function likeness(first, second) {
  const pairsOf = (text) => new Set(Array.from(text.slice(1), (_, i) => text.slice(i, i + 2)));
  const a = pairsOf(first), b = pairsOf(second);
  return (2 * [...a].filter((pair) => b.has(pair)).length) / (a.size + b.size);
}
