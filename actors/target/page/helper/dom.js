// biome-ignore-all lint/performance/useDomNodeTextContent: what matters here is the text that a person sees.
// Walking and describing elements.

/** @typedef {{problem: string, detail?: string}} Problem */
/** @typedef {{x: number, y: number}} Point */

/** @param {string} problem @param {string} [detail] @returns {Problem} */
export const fail = (problem, detail) => ({ problem, detail });
/** @param {string} text */
export const fold = (text) => text.replace(/\s+/g, " ").trim();

/** @param {Element} el @returns {Element[]} The element and all above it, across shadow roots. */
export function lineage(el) {
  const all = [];
  for (let at = /** @type {any} */ (el); at; at = at.assignedSlot ?? at.parentElement ?? at.getRootNode().host) all.push(at);
  return all;
}

/** @param {Document | ShadowRoot | Element} scope @returns {(Document | ShadowRoot | Element)[]} */
export function roots(scope) {
  const all = [scope];
  if (scope instanceof Element && scope.shadowRoot) all.push(scope.shadowRoot);
  for (const root of all) {
    for (const el of root.querySelectorAll("*")) if (el.shadowRoot) all.push(el.shadowRoot);
  }
  return all;
}

/** @param {Document | Element} scope @param {string} selector */
export const queryDeep = (scope, selector) => roots(scope).flatMap((root) => [...root.querySelectorAll(selector)]);

/** The image that an area of an image map lies on. @param {Element} el */
export function imageOf(el) {
  const map = el instanceof HTMLAreaElement && el.closest("map");
  return map ? [...document.images].find((image) => image.useMap === `#${map.name || map.id}`) : undefined;
}

/** @param {HTMLAreaElement} area @param {DOMRect} image */
function areaBox(area, image) {
  const numbers = area.coords.split(/[\s,]+/).map(Number);
  const [x, y, radius] = numbers;
  if (area.shape === "default") return image;
  if (area.shape.startsWith("circ")) return new DOMRect(image.x + x - radius, image.y + y - radius, 2 * radius, 2 * radius);
  const xs = numbers.filter((_, i) => i % 2 === 0);
  const ys = numbers.filter((_, i) => i % 2 === 1);
  const left = Math.min(...xs);
  const top = Math.min(...ys);
  return new DOMRect(image.x + left, image.y + top, Math.max(...xs) - left, Math.max(...ys) - top);
}

/** @param {DOMRect} box */
const hasSize = (box) => box.width > 0 && box.height > 0;

/** The boxes of what an element without a size of its own draws. @param {Element} el @returns {DOMRect[]} */
function contentBoxes(el) {
  const { display, overflow } = getComputedStyle(el);
  const inner = [...el.children].flatMap(boxes).slice(0, 5);
  if (inner.length) return inner;
  const range = document.createRange();
  range.selectNodeContents(el);
  if (display === "contents") return [...range.getClientRects()].filter(hasSize);
  if (overflow !== "visible" || !el.checkVisibility()) return [];
  if (el instanceof SVGGeometryElement) {
    const line = el.getBoundingClientRect(); // A straight one has no thickness here.
    return line.width || line.height ? [new DOMRect(line.x - 1, line.y - 1, line.width + 2, line.height + 2)] : [];
  }
  // An empty link is often stretched over its card by a pseudo-element.
  const stretched = ["::before", "::after"].map((part) => getComputedStyle(el, part)).some((part) => part.content !== "none" && part.position === "absolute");
  const card = stretched && el instanceof HTMLElement && el.offsetParent;
  return card ? [card.getBoundingClientRect()] : [];
}

/** Where an element is drawn. It has no boxes if it is hidden. @param {Element} el @returns {DOMRect[]} */
export function boxes(el) {
  if (el instanceof HTMLAreaElement) {
    const image = imageOf(el);
    return image ? boxes(image).map((box) => areaBox(el, box)) : [];
  }
  const { display, visibility } = getComputedStyle(el);
  if (visibility !== "visible" || display === "none") return [];
  const own = el.checkVisibility() ? [...el.getClientRects()].filter(hasSize) : [];
  return own.length ? own : contentBoxes(el);
}

/** @param {Element} el */
export function describe(el) {
  const classes = [...el.classList].slice(0, 2).map((name) => `.${name}`);
  const text = fold(/** @type {HTMLElement} */ (el).innerText ?? "").slice(0, 60);
  return `<${el.localName}${el.id ? `#${el.id}` : classes.join("")}>${text && ` ${JSON.stringify(text)}`}`;
}

/** @param {any} el @returns {Element[]} */
export const labelsOf = (el) => [...(el.labels ?? [])];

/** Why an element that shows cannot be used. @param {Element} el @returns {Problem | undefined} */
export function unusable(el) {
  const above = lineage(el);
  // What a disabled fieldset disables matches :disabled itself. Its links and its legend work.
  const disabled = above.some((at) => at.matches(":disabled") && (at === el || at.localName !== "fieldset"));
  const calledDisabled = above.find((at) => at.hasAttribute("aria-disabled"))?.getAttribute("aria-disabled") === "true";
  if (disabled || calledDisabled || (el instanceof HTMLLabelElement && el.control?.matches(":disabled"))) return fail("disabled", "it is disabled");
  // A modal dialog escapes an inert ancestor.
  const decisive = above.find((at) => at.hasAttribute("inert") || at.matches("dialog:modal"));
  if (decisive?.hasAttribute("inert")) return fail("disabled", "it is inert");
}

/** The element with the focus, which may be the owner of a frame. @param {ShadowRoot | null} root */
export function focused(root) {
  let at = (root ?? document).activeElement;
  while (at?.shadowRoot?.activeElement) at = at.shadowRoot.activeElement;
  return at;
}

export const host = () => (origin === "null" ? "" : new URL(origin).hostname);
