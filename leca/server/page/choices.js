// The direction and the formality.

import { settings } from "./api.js";
import { $ } from "./dom.js";
import { recall, remember } from "./storage.js";

const directions = $("#direction"), formalities = $("#formality");

/** The `languages`, the `formality`, and a `key` for the direction, which has its own work. */
export const choices = {};

function read() {
  const { source, target, formality } = settings.directions[directions.selectedIndex];
  formalities.hidden = !formality;
  choices.key = directions.value;
  choices.languages = { source: source.code, target: target.code };
  choices.formality = formality ? formalities.value : "formal";
}

export function onChoice(listener) {
  for (const select of [directions, formalities]) select.addEventListener("change", listener);
}

const saved = recall("choices");
for (const { source, target } of settings.directions) {
  const key = `${source.code} ${target.code}`;
  directions.add(new Option(`${source.name} → ${target.name}`, key, false, key === saved?.key));
}
directions.disabled = settings.directions.length < 2;
formalities.value = saved?.formality ?? "formal";
read();
onChoice(() => {
  read();
  remember("choices", () => ({ key: choices.key, formality: formalities.value }));
});
