// A row of the draft: a sentence, its translation, and the revisions that shaped it.

import { settings, translate } from "./api.js";
import { closeEditor, openEditor } from "./editor.js";
import { focusWord, listen, showWords } from "./words.js";

const template = document.querySelector("#sentence").content.firstElementChild;

export class Sentence {
  row = template.cloneNode(true);
  /** The glossary's entries that match it. */
  glossary = [];
  revisions = [];
  draft = "";
  /** The server's account of each term. */
  terms = [];
  words = { source: [], target: [] };
  /** Whether the draft is older than its glossary or revisions, and whether the last try failed. */
  isStale = true;
  failed = false;
  /** The AbortController of the request under way. */
  running = null;

  /** `onStale` is called when it needs translating again. */
  constructor(text, onStale) {
    Object.assign(this, { text, onStale });
    this.row.ariaBusy = true;
    this.#show();
  }

  useGlossary(entries) {
    if (JSON.stringify(entries) === JSON.stringify(this.glossary) && !this.failed) return;
    this.glossary = entries;
    this.#outdate();
  }

  revise(revisions) {
    this.revisions = revisions;
    this.row.querySelector(".revisions").replaceChildren(...revisions.map((revision) => {
      const item = document.createElement("li"), button = document.createElement("button");
      button.textContent = revision.label;
      button.title = button.ariaLabel = `Undo: ${revision.label}`;
      button.onclick = () => {
        focusWord(this.words.target, 0);
        this.revise(this.revisions.filter((other) => other !== revision));
      };
      item.append(button);
      return item;
    }));
    this.#outdate();
    this.onStale();
  }

  #outdate() {
    this.running?.abort();
    this.row.ariaBusy = this.isStale = true;
  }

  async translate() {
    const { signal } = (this.running = new AbortController());
    let problems;
    try {
      const { translatedText, details } = await translate(this, this.revisions, signal);
      const before = this.draft && new Set(this.words.target.map((w) => w.element.textContent));
      Object.assign(this, { draft: translatedText, terms: details.constraints, failed: false });
      this.#show();
      for (const { element } of before ? this.words.target : []) {
        element.classList.toggle("changed", !before.has(element.textContent));
      }
      problems = this.terms.filter((term) => !term.found).map(({ text }) => `“${text}” is missing.`);
      problems.push(...details.warnings.map(({ message }) => `Check this: ${message}.`));
    } catch (error) {
      this.failed = !signal.aborted;
      problems = [error.message];
    }
    this.running = null;
    if (signal.aborted) return;
    this.row.querySelector(".error").textContent = problems.join(" ");
    this.row.ariaBusy = this.isStale = false;
  }

  #show() {
    closeEditor(this);
    const sides = { source: [this.text, "source_span"], target: [this.draft, "target_span"] };
    for (const [side, [text, key]] of Object.entries(sides)) {
      const paragraph = this.row.querySelector(`.${side}`);
      const focused = this.words[side].findIndex((word) => word.element === document.activeElement);
      const words = showWords(paragraph, text, this.terms.map((term) => term[key]));
      this.words[side] = words;
      paragraph.lang = settings.language[side].code;
      listen(words, (index, stretch) => openEditor(this, side, index, stretch));
      if (focused >= 0) focusWord(words, focused);
    }
    // Pointing at a term shows its other half.
    const marks = Object.values(this.words).flat().filter((word) => word.term !== undefined);
    const show = (term) => marks.forEach((m) => m.element.classList.toggle("partner", m.term === term));
    for (const { element, term } of marks) {
      element.onpointerenter = element.onfocus = () => show(term);
      element.onpointerleave = element.onblur = () => show(null);
    }
  }
}
