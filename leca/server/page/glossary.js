// Loading a glossary for each direction, and saving the translator's own terms as one.

import { post, withoutFlags } from "./api.js";
import { choices, onChoice } from "./choices.js";
import { $, counted, element } from "./dom.js";
import { recall, remember } from "./storage.js";

/** The readers' messages name flags of the command line. Each is a field of the form here. */
const FIELDS = {
  "--columns": ["columns", "Columns"],
  "--separator": ["separator", "Separator"],
  "--encoding": ["encoding", "Encoding"],
  "--sheet": ["sheet", "Sheet"],
  "--synonyms": ["synonyms", "Synonym separator"],
  "--no-header": ["no_header", "No header", "checkbox"],
  "--keep-untranslated": ["keep_untranslated", "Keep untranslated", "checkbox"],
  "-s": ["source", "Source language"],
  "-t": ["target", "Target language"],
};
const FLAG = new RegExp(`(?<=^| )(${Object.keys(FIELDS).join("|")})(?![\\w-])`, "g");

const loaded = recall("glossaries") ?? {}, form = $("#glossary-notes");
let file, reading, changed;

export const entries = () => loaded[choices.key]?.entries ?? [];
export const onGlossary = (listener) => (changed = listener);

async function read(options = {}) {
  reading?.abort();
  const { signal } = (reading = new AbortController());
  try {
    const query = new URLSearchParams({ name: file.name, ...choices.languages, ...options });
    const { entries, notes } = await post(`glossary?${query}`, file, signal);
    use({ entries, name: `${file.name}, ${counted(entries.length, "entry", "entries")}` });
    showNotes(notes.join("\n"), false, options);
  } catch (error) {
    if (!signal.aborted) showNotes(error.message, true, options);
  }
}

function use(glossary) {
  loaded[choices.key] = glossary;
  remember("glossaries", () => loaded);
  showName();
  changed();
}

function showName() {
  $("#glossary-name").textContent = loaded[choices.key]?.name ?? "";
  $("#glossary-remove").hidden = !loaded[choices.key];
}

/** With a field for each option that the message names, or that was given. */
function showNotes(message, isError, options = {}) {
  const named = message.match(FLAG) ?? [];
  const fields = Object.entries(FIELDS).filter(([flag, [name]]) => name in options || named.includes(flag));
  const own = withoutFlags(message.replace(FLAG, (flag) => `“${FIELDS[flag][1]}”`));
  const textContent = own.replace(/^([^:]*):(\d+): /, "$1, line $2: ");
  Object.assign(form.querySelector("p"), { textContent, className: isError ? "error" : "" });
  form.querySelector("span").replaceChildren(...fields.map(([, [name, label, type = "text"]]) => {
    const state = type === "text" ? { value: options[name] ?? "", size: 10 } : { checked: name in options };
    return element("label", {}, `${label} `, element("input", { name, type, ...state }));
  }));
  form.querySelector("button").hidden = !fields.length;
  form.hidden = !message;
}

/** As TBX, which any translator's tool reads, and in which no term can pass for a formula. */
export function saveTerms(terms) {
  const xml = document.implementation.createDocument(null, "martif"), { source, target } = choices.languages;
  const add = (parent, name, language) => {
    const child = parent.appendChild(xml.createElement(name));
    if (language) child.setAttribute("xml:lang", language.replace("_", "-"));
    return child;
  };
  xml.documentElement.setAttribute("type", "TBX");
  xml.documentElement.setAttribute("xml:lang", "en");
  const about = ["martifHeader", "fileDesc", "sourceDesc", "p"].reduce((p, n) => add(p, n), xml.documentElement);
  about.textContent = "Terms revised in LeCA";
  const body = add(add(xml.documentElement, "text"), "body");
  for (const pair of new Map(terms.map((term) => [`${term.source}\n${term.target}`, term])).values()) {
    const entry = add(body, "termEntry");
    add(add(add(entry, "langSet", source), "tig"), "term").textContent = pair.source;
    add(add(add(entry, "langSet", target), "tig"), "term").textContent = pair.target;
    body.append("\n");
  }
  const content = ['<?xml version="1.0" encoding="UTF-8"?>\n', new XMLSerializer().serializeToString(xml)];
  const href = URL.createObjectURL(new Blob(content, { type: "application/xml" }));
  element("a", { href, download: `terms-${source}-${target}.tbx` }).click();
}

$("#glossary-load").onclick = () => $("#glossary-file").click();
$("#glossary-file").onchange = async ({ target }) => {
  const [chosen] = target.files;
  if (!chosen) return;
  // A browser refuses to send a file that has changed since it was chosen, so this is a copy.
  file = new File([await chosen.arrayBuffer()], chosen.name);
  target.value = ""; // The same file may be chosen again once it is mended.
  read();
};
$("#glossary-remove").onclick = () => {
  use(undefined);
  showNotes("", false);
  $("#glossary-load").focus();
};
form.onsubmit = (event) => {
  event.preventDefault();
  read(Object.fromEntries([...new FormData(form)].filter(([, value]) => value)));
};
onChoice(({ target }) => {
  if (target !== $("#direction")) return;
  reading?.abort();
  showNotes("", false);
  showName();
});
showName();
