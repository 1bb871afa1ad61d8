// A row of the draft: a sentence, and the stack of its drafts.
//
// A draft comes from the server with all the wishes that shaped it, and never changes. So undo and
// redo only move along the stack, and need no server.

import { post, withoutFlags } from "./api.js";
import { choices } from "./choices.js";
import { $, element } from "./dom.js";
import { closeEditor, isEditing, openEditor, openWriter } from "./editor.js";
import { focusWord, listen, showWords, sliced } from "./words.js";

const template = $("#sentence").content.firstElementChild;
const BLANK = { text: "", typed: [], required: [], banned: [], off: [], marks: [], warnings: [] };
/** The second click of a double click, which was not meant as a second step. */
const isEcho = (event) => event.detail === 2;

export class Sentence {
  // These outlive a reload.
  id = Math.random();
  text = "";
  /** What follows it in the translation. */
  gap = "";
  /** The glossary's entries that match it, as JSON. */
  entries = "[]";
  drafts = [];
  /** The index of the draft that is shown. */
  at = 0;
  /** The `entries` and `formality` with which it was last translated. */
  basis = null;
  /** A revision that the server has yet to answer. */
  pending = null;
  /** The `id` and `draft` of the sentence from which it was edited. */
  origin = null;

  #row = template.cloneNode(true);
  #words = { source: [], target: [] };
  #shown = null;
  #error = "";
  /** The basis with which translating has failed. */
  #failed = null;
  /** The AbortController of the request under way. */
  #running = null;
  #changed;

  /** `changed` is called whenever any of it changes. */
  constructor(fields, changed) {
    Object.assign(this, fields);
    this.#changed = changed;
    this.#row.querySelector(".undo").onclick = (event) => isEcho(event) || this.step(-1);
    this.#row.querySelector(".redo").onclick = (event) => isEcho(event) || this.step(1);
    this.#row.querySelector(".write").onclick = () => openWriter(this);
    this.#row.onkeydown = (event) => {
      const key = (event.ctrlKey || event.metaKey) && !event.target.matches("textarea") && event.key.toLowerCase();
      if (key !== "z" && key !== "y") return;
      event.preventDefault();
      this.step(key === "y" || event.shiftKey ? 1 : -1);
    };
  }

  get row() { return this.#row; }
  get words() { return this.#words; }
  get draft() { return this.drafts[this.at]; }
  get isRevised() { return this.drafts.length > 1 || Boolean(this.pending); }
  get isRunning() { return Boolean(this.#running); }
  get hasFailed() { return this.#holds(this.#failed); }
  get isStale() { return Boolean(this.pending) || !(this.#holds(this.basis) || this.hasFailed); }
  #holds(basis) { return basis?.entries === this.entries && basis.formality === choices.formality; }

  /** The draft that a revision of `draft` gives. Without `revision`, `draft` is brought up to date. */
  ask(draft, revision, signal) {
    const fields = { q: this.text, ...choices.languages, formality: choices.formality };
    return post("revise", { ...fields, glossary: JSON.parse(this.entries), draft, revision }, signal);
  }

  revise(revision) {
    this.stop();
    this.pending = revision;
    this.#error = "";
    this.#update();
  }

  /** Undo or redo. A revision that is still on its way is the first to be undone. */
  step(by) {
    if (this.pending ? by > 0 : !this.drafts[this.at + by]) return;
    closeEditor(this);
    this.stop();
    if (!this.pending) this.at += by;
    this.pending = null;
    this.#error = "";
    this.#update();
  }

  stop() {
    this.#running?.abort();
    this.#running = null;
  }

  /** Get the draft for the pending revision, or else for the present glossary and formality. */
  async translate() {
    const { signal } = (this.#running = new AbortController());
    const revision = this.pending, basis = { entries: this.entries, formality: choices.formality };
    const old = this.isRevised ? this.draft ?? { source: this.text } : this.origin?.draft;
    try {
      const draft = await (revision?.kind === "anew" ? this.ask(null, null, signal) : this.ask(old, revision, signal));
      // Under an open editor the draft stays as it is. It is asked for again once that has closed.
      if (revision || !isEditing(this)) {
        if (revision) this.#push(draft);
        else if (!this.isRevised) this.drafts = [draft];
        // Nobody asked for this step, so it takes away nothing that could be redone.
        else if (JSON.stringify(draft) !== JSON.stringify(old)) this.drafts.splice(++this.at, 0, draft);
        if (!revision || this.hasFailed) this.basis = basis;
        this.#failed = null;
        this.#error = "";
      }
    } catch (error) {
      if (signal.aborted) return;
      const what = revision ? `“${revision.words || revision.label}” was not applied` : "This was not translated";
      this.#error = `${what}: ${withoutFlags(error.message)}.`;
      if (!revision) this.#failed = basis;
    }
    this.pending = this.#running = null;
    this.#update();
  }

  #push(draft) {
    // A sentence that the model could not translate still gets a step to go back to.
    const earlier = this.draft ? this.drafts.slice(0, this.at + 1) : [{ ...draft, ...BLANK }];
    this.drafts = [...earlier, draft];
    this.at = earlier.length;
  }

  #update() {
    this.show();
    this.#changed();
  }

  show() {
    const row = this.#row, { draft, pending } = this;
    const hadFocus = row.contains(document.activeElement);
    if (this.#shown !== draft) this.#showWords();
    row.ariaBusy = this.isStale;
    row.classList.toggle("ends-paragraph", this.gap.includes("\n"));
    row.querySelector(".undo").disabled = !this.at && !pending;
    row.querySelector(".redo").disabled = Boolean(pending) || !this.drafts[this.at + 1];
    row.querySelector(".write").disabled = Boolean(pending) || !(draft || this.hasFailed);
    row.querySelector(".error").replaceChildren(...(this.#error ? [this.#error] : []));
    if (this.hasFailed) {
      const onclick = () => { this.#failed = null; this.#update(); };
      row.querySelector(".error").append(" ", element("button", { onclick }, "Try again"));
    }
    row.querySelector(".warnings").replaceChildren(...(draft ? this.#warnings() : []));
    row.querySelector(".revisions").replaceChildren(...this.#wishes());
    const focused = document.activeElement;
    if (hadFocus && (!row.contains(focused) || focused.disabled)) focusWord(this.#words.target, 0);
  }

  #warnings() {
    const { draft } = this, missing = draft.marks.filter((mark) => !mark.target_span);
    const items = draft.warnings.map((warning) => {
      const onclick = (event) => {
        if (isEcho(event) || this.pending) return;
        closeEditor(this);
        this.stop();
        this.#push({ ...draft, warnings: draft.warnings.filter((other) => other !== warning) });
        this.#update();
      };
      const button = element("button", { className: "quiet", ariaLabel: "Dismiss", title: "Dismiss", onclick }, "×");
      return element("li", {}, `Check this: ${warning.message}.`, button);
    });
    return [...missing.map(({ text }) => element("li", {}, `“${text}” is missing.`)), ...items];
  }

  /** A button for each wish that the text itself does not show. It takes that wish back. */
  #wishes() {
    const { draft, pending } = this;
    if (pending) return [element("li", { className: "pending" }, `${pending.label} …`)];
    if (!draft) return [];
    const source = (span) => sliced(this.text, span);
    const wishes = [
      ...draft.required.map(({ span, target }) => [`${source(span)} → ${target}`, { kind: "release", span }]),
      ...draft.banned.map(({ words }) => [`not ${words}`, { kind: "allow", words }]),
      ...draft.off.map((span) => [`no entry for ${source(span)}`, { kind: "on", span }]),
    ];
    const button = (text, label, revision, className) => {
      const onclick = (event) => {
        if (isEcho(event)) return;
        closeEditor(this);
        this.revise({ ...revision, label });
      };
      return element("li", {}, element("button", { className, title: label, ariaLabel: label, onclick }, text));
    };
    const items = wishes.map(([text, revision]) => button(text, `Take back: ${text}`, revision, "wish"));
    if (items.length || draft.typed.length) items.push(button("Start over", "Start over", { kind: "anew" }, "quiet"));
    return items;
  }

  #showWords() {
    const { draft } = this, marks = draft?.marks ?? [];
    const before = this.#shown && new Set(this.#words.target.map((word) => word.element.textContent));
    this.#shown = draft;
    const sides = { source: [this.text, []], target: [draft?.text ?? "", draft?.typed ?? []] };
    for (const [side, [text, typed]] of Object.entries(sides)) {
      const paragraph = this.#row.querySelector(`.${side}`);
      const focused = this.#words[side].findIndex((word) => word.element === document.activeElement);
      const spans = marks.map((mark) => mark[`${side}_span`]);
      const words = showWords(paragraph, text, spans, typed.map(({ span }) => span));
      this.#words[side] = words;
      paragraph.lang = choices.languages[side].replace("_", "-");
      listen(words, (index, stretch) => this.draft && !this.pending && openEditor(this, side, index, stretch));
      if (focused >= 0) focusWord(words, focused);
    }
    for (const { element } of before ? this.#words.target : []) {
      element.classList.toggle("changed", !before.has(element.textContent));
    }
    // Pointing at a term shows its other half.
    const terms = Object.values(this.#words).flat().filter((word) => word.term !== undefined);
    const show = (term) => terms.forEach((m) => m.element.classList.toggle("partner", m.term === term));
    for (const { element, term } of terms) {
      element.onpointerenter = element.onfocus = () => show(term);
      element.onpointerleave = element.onblur = () => show(null);
    }
  }
}
