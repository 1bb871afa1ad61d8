// Finding and making the page's elements.

export const $ = (selector) => document.querySelector(selector);
export const counted = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;

/** Children that are strings stay text, whatever markup they hold. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
