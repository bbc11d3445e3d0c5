// Making and finding elements. Text reaches the page only as text nodes, never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @type {(classes: string, ...children: (Node | string)[]) => HTMLElement} */
export const span = (classes, ...children) => make("span", { class: classes }, ...children);

/** @param {string} id Of an element of page.html. */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Fills a part of the element's background.
 * @param {HTMLElement} element
 * @param {number} share From 0 to 1.
 */
export function withBar(element, share) {
  element.classList.add("bar");
  element.style.setProperty("--share", `${Math.min(100 * Math.abs(share), 100) || 0}%`);
  return element;
}

/**
 * The number in the attribute `data-NAME` of the event's target, or of what holds it.
 * @param {Event} event
 * @param {string} name
 */
export function numberAt(event, name) {
  const holder = event.target instanceof Element ? event.target.closest(`[data-${name}]`) : null;
  return holder ? Number(holder.getAttribute(`data-${name}`)) : undefined;
}

/** @param {KeyboardEvent} event */
export const isBrowserShortcut = (event) => event.ctrlKey || event.metaKey || event.altKey;
