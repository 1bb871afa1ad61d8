// The direction and the formality.

import { settings } from "./api.js";
import { $ } from "./dom.js";
import { recall, remember } from "./storage.js";

const directions = $("#direction"), formalities = $("#formality");

export const choices = {
  /** Names the direction. Each has sentences and a glossary of its own. */
  get key() { return directions.value; },
  get direction() { return settings.directions[directions.selectedIndex]; },
  get languages() { return { source: this.direction.source.code, target: this.direction.target.code }; },
  get formality() { return this.direction.formality ? formalities.value : "formal"; },
};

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
formalities.hidden = !choices.direction.formality;
onChoice(() => {
  formalities.hidden = !choices.direction.formality;
  remember("choices", () => ({ key: choices.key, formality: formalities.value }));
});
