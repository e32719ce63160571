// Telling what a pointer at a point would hit.
import { controlAround, isControl, otherControl, withStandIns } from "./controls.js";
import { describe, fail, lineage } from "./dom.js";

/** @import { Point, Problem } from "./dom.js" */

/** The innermost element at a point, through open shadow roots. @param {Document | ShadowRoot} root @param {Point} at */
export function topAt(root, { x, y }) {
  let top = root.elementFromPoint(x, y);
  while (top?.shadowRoot) {
    // Not elementFromPoint, which gives the host again for slotted text.
    const shadow = top.shadowRoot;
    const inner = shadow.elementsFromPoint(x, y).find((el) => el.getRootNode() === shadow);
    if (!inner) break;
    top = inner;
  }
  return top;
}

/** Whether cover is the face that a drop-down draws over its own input. @param {Element} cover @param {Element} el */
function isFaceOf(cover, el) {
  if (!el.matches("input[role=combobox]") || isControl(cover)) return false;
  const widget = lineage(el)
    .slice(1, 4)
    .find((above) => above.contains(cover));
  if (!widget || widget === document.body || widget.querySelectorAll("input:not([type=hidden]),label").length > 1) return false;
  const frame = widget.getBoundingClientRect();
  const face = cover.getBoundingClientRect();
  return face.top >= frame.top - 1 && face.bottom <= frame.bottom + 1 && face.left >= frame.left - 1 && face.right <= frame.right + 1;
}

/** Whether el is a mere part of the control that was hit, such as an icon that takes no pointer events. @param {Element} el @param {Element} hit */
function isPartOf(el, hit) {
  const control = controlAround(el);
  return Boolean(control && control !== el && control === controlAround(hit) && getComputedStyle(el).pointerEvents === "none");
}

/**
 * What a pointer at a point hits: top is the element there, and within is el or a stand-in, if top belongs to that.
 * @param {Element} el @param {Point} at @returns {{top: Element, within?: Element}}
 */
function hitAt(el, at) {
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  const top = el.isConnected ? topAt(root, at) : null;
  if (!top) return { top: document.documentElement };
  const own = withStandIns(el);
  const within = lineage(top).find((above) => own.includes(above));
  if (within) return { top, within };
  // A closed shadow root hides its slots from the elements in them.
  const slots = [el, ...el.querySelectorAll("slot")].filter((part) => part instanceof HTMLSlotElement);
  const slotted = slots.some((slot) => slot.assignedElements({ flatten: true }).some((part) => part.contains(top)));
  // Text that is slotted into one is reported as its host.
  const hostsText = root instanceof ShadowRoot && lineage(el).includes(top) && top.getRootNode() !== root;
  const underText = hostsText && el.contains(root.elementsFromPoint(at.x, at.y).find((other) => other !== top) ?? null);
  return slotted || underText || isPartOf(el, top) || isFaceOf(top, el) ? { top, within: el } : { top };
}

/** What takes a pointer at a point in el's place, or null if el or a part of it does. @param {Element} el @param {Point} at */
export function coverAt(el, at) {
  const { top, within } = hitAt(el, at);
  return within ? null : top;
}

/**
 * Why a pointer at a point would not reach el. With itself, another control inside it does not count as el.
 * @param {Element} el @param {Point} at @param {boolean} [itself] @returns {Problem | undefined}
 */
export function obstacleAt(el, at, itself) {
  const { top, within } = hitAt(el, at);
  if (!within) return fail("covered", describe(top));
  const other = itself && otherControl(within, top);
  if (other && !other.contains(el)) return fail("filled", describe(other));
}

/** @param {Element} el @param {Point} at */
export const isHitAt = (el, at) => !coverAt(el, at);
