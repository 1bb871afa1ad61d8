// What outlives a reload. It belongs to this tab, and no other tab or server sees it.

import { $ } from "./dom.js";

const PAUSE_MS = 200;
/** For each name, a function that gives its value. Writing waits, since a long text takes a while. */
const unsaved = new Map();
let timer;

export function recall(name) {
  try {
    return JSON.parse(sessionStorage.getItem(name));
  } catch {
    return null; // The browser's settings may forbid storage.
  }
}

export function remember(name, value) {
  unsaved.set(name, value);
  timer ??= setTimeout(save, PAUSE_MS);
}

function save() {
  clearTimeout(timer);
  timer = undefined;
  for (const [name, value] of unsaved) {
    try {
      sessionStorage.setItem(name, JSON.stringify(value()));
      unsaved.delete(name);
    } catch {
      // It stays unsaved, and the notice says so.
    }
  }
  $("#unsaved").hidden = !unsaved.size;
}

document.addEventListener("visibilitychange", save);
window.addEventListener("beforeunload", (event) => {
  save();
  if (unsaved.size) event.preventDefault();
});
