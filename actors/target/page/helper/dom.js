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
  for (const root of all) for (const el of root.querySelectorAll("*")) if (el.shadowRoot) all.push(el.shadowRoot);
  return all;
}

/** @param {Document | Element} scope @param {string} selector */
export const queryDeep = (scope, selector) => roots(scope).flatMap((root) => [...root.querySelectorAll(selector)]);

/** @param {Element} el @returns {DOMRect[]} */
export function boxes(el) {
  if (getComputedStyle(el).visibility !== "visible") return [];
  const own = el.checkVisibility() ? [...el.getClientRects()].filter((r) => r.width > 0 && r.height > 0) : [];
  return own.length || getComputedStyle(el).display === "none" ? own : [...el.children].flatMap(boxes).slice(0, 5);
}

/** @param {Element} el */
export function describe(el) {
  const classes = [...el.classList].slice(0, 2).map((name) => `.${name}`);
  const text = fold(/** @type {HTMLElement} */ (el).innerText ?? "").slice(0, 60);
  return `<${el.localName}${el.id ? `#${el.id}` : classes.join("")}>${text && ` ${JSON.stringify(text)}`}`;
}

/** @param {any} el @returns {Element[]} */
export const labelsOf = (el) => [...(el.labels ?? [])];

/** @param {Element} el @returns {Problem | undefined} */
export function unusable(el) {
  const off = (/** @type {Element} */ at) =>
    at.getAttribute("aria-disabled") === "true" || (at.matches(":disabled") && (at === el || at.localName !== "fieldset"));
  if (lineage(el).some(off) || (el instanceof HTMLLabelElement && el.control?.matches(":disabled"))) return fail("disabled", "it is disabled");
  // A modal dialog escapes an inert ancestor.
  if (
    lineage(el)
      .find((at) => at.hasAttribute("inert") || at.matches(":modal"))
      ?.hasAttribute("inert")
  )
    return fail("disabled", "it is inert");
}

/** The element with the focus, which may be the owner of a frame. @param {ShadowRoot | null} root */
export function focused(root) {
  let at = (root ?? document).activeElement;
  while (at?.shadowRoot?.activeElement) at = at.shadowRoot.activeElement;
  return at;
}

export const host = () => (origin === "null" ? "" : new URL(origin).hostname);
