// Finding a point at which the pointer reaches an element.
import { boxes, describe, fail, labelsOf, lineage, unusable } from "./dom.js";
import { frame } from "./time.js";

/** @import { Point, Problem } from "./dom.js" */

/** Where to bring an element, in turn: bars may lie over the middle and both ends. @type {[ScrollLogicalPosition, number][]} */
const PLACES = [
  ["center", 0],
  ["end", 0],
  ["start", 0],
  ...[0.15, -0.15, 0.27, -0.27, 0.39, -0.39].map((shift) => /** @type {["center", number]} */ (["center", shift])),
];
const MOTION = /(^|;)\s*(transform|translate|left|top|right|bottom|inset|margin[\w-]*)\s*:/;

/** When the page, and each box that scrolls, last moved. @type {WeakMap<EventTarget, number>} */
const scrolledAt = new WeakMap();
/** @param {EventTarget | null} target */
const noteScroll = (target) => scrolledAt.set(target instanceof Element ? target : document, performance.now());
if (scrollX || scrollY) noteScroll(document);
addEventListener("scroll", (event) => noteScroll(event.target), { capture: true, passive: true });

/** What takes a click at a point in el's place, or null if el does. @param {Element} el @param {Point} at */
export function coverAt(el, { x, y }) {
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  const top = root.elementFromPoint?.(x, y);
  if (!top) return document.documentElement;
  const slotted = [el, ...el.querySelectorAll("slot")].flatMap((slot) => (slot instanceof HTMLSlotElement ? slot.assignedElements({ flatten: true }) : []));
  const mine = [el, ...labelsOf(el), ...slotted];
  if (lineage(top).some((above) => mine.includes(above))) return null;
  // Slotted text is reported as its host.
  if (lineage(el).includes(top) && top.getRootNode() !== root) {
    const under = root.elementsFromPoint(x, y).find((other) => other !== top);
    if (under && el.contains(under)) return null;
  }
  return top;
}

/** A point where a click reaches el as the page now lies. @param {Element} el @param {boolean} anywhere @returns {Point | Problem} */
function reach(el, anywhere) {
  let problem = fail("not_visible", "it lies outside the viewport, and scrolling does not bring it in");
  for (const box of [el, ...labelsOf(el)].flatMap(boxes)) {
    const [left, top] = anywhere ? [Math.max(box.left, 0), Math.max(box.top, 0)] : [box.left, box.top];
    const [right, bottom] = anywhere ? [Math.min(box.right, innerWidth), Math.min(box.bottom, innerHeight)] : [box.right, box.bottom];
    const spots = anywhere ? [0.5, 0.15, 0.85] : [0.5];
    for (const point of spots.flatMap((v) => spots.map((h) => ({ x: left + (right - left) * h, y: top + (bottom - top) * v })))) {
      if (right - left >= 2 && bottom - top >= 2) Object.assign(point, { x: Math.round(point.x), y: Math.round(point.y) });
      if (right <= left || bottom <= top || point.x < 0 || point.y < 0 || point.x >= innerWidth || point.y >= innerHeight) continue;
      const cover = coverAt(el, point);
      if (!cover) return point;
      if (problem.problem !== "covered") problem = fail("covered", describe(cover));
    }
  }
  return problem;
}

/** Looks for movement only where there is a sign of it: the look costs two frames. @param {Element} el @returns {Promise<boolean>} */
async function moving(el) {
  const restless = (/** @type {Element} */ at) => MOTION.test(at.getAttribute("style") ?? "") || at.getAnimations().some((a) => a.playState === "running");
  const scrolling = (/** @type {EventTarget} */ at) => performance.now() - (scrolledAt.get(at) ?? -Infinity) <= 100;
  if (![document, ...lineage(el).slice(1)].some(scrolling) && !lineage(el).some(restless)) return false;
  const place = () => JSON.stringify(el.getBoundingClientRect());
  const before = place();
  await frame();
  const between = place();
  await frame();
  return between !== before || place() !== before;
}

/** @param {Element} el @returns {[Element, number, number][]} */
export const scrollPlaces = (el) => lineage(el).map((at) => [at, at.scrollLeft, at.scrollTop]);

/**
 * Brings el to where a pointer can reach it. A failure leaves the scrolling as it was.
 * @param {Element} el @param {{enabled?: boolean, scroll?: boolean, patient?: boolean}} wants @returns {Promise<Point | Problem>}
 */
export async function locate(el, wants) {
  if (!el.isConnected) return fail("detached");
  const shown = [el, ...labelsOf(el)].find((part) => boxes(part).length);
  if (!shown) return fail("not_visible", "it is hidden or has no size");
  const problem = wants.enabled && unusable(el);
  if (problem) return problem;
  if (wants.patient && (await moving(shown))) return fail("moving");
  let found = wants.scroll ? fail("") : reach(el, false);
  const before = "problem" in found ? scrollPlaces(shown) : [];
  for (const [block, shift] of PLACES) {
    if (!("problem" in found)) return found;
    shown.scrollIntoView({ block, inline: "center", behavior: "instant" });
    const scroller = shift && (lineage(shown).find((at) => at !== shown && at.scrollTop > 0) ?? document.scrollingElement);
    if (scroller) scroller.scrollBy({ top: shift * scroller.clientHeight, behavior: "instant" });
    const next = reach(el, true);
    if (!shift || !("problem" in next)) found = next;
  }
  if (!("problem" in found)) return found;
  for (const [at, left, top] of before) at.scrollTo({ left, top, behavior: "instant" });
  return getComputedStyle(el).pointerEvents === "none" ? fail("disabled", "it takes no pointer events") : found;
}

/** Carries a point out of the frame that owner holds. @param {HTMLElement} owner @param {Point} at @param {boolean} test */
export function outOfFrame(owner, at, test) {
  const [box, style] = [owner.getBoundingClientRect(), getComputedStyle(owner)];
  const x = box.left + ((owner.clientLeft + Number.parseFloat(style.paddingLeft) + at.x) * box.width) / owner.offsetWidth;
  const y = box.top + ((owner.clientTop + Number.parseFloat(style.paddingTop) + at.y) * box.height) / owner.offsetHeight;
  if (!boxes(owner).length) return fail("not_visible", "its frame is hidden");
  if (test && (x < 0 || y < 0 || x >= innerWidth || y >= innerHeight)) return fail("not_visible", "its frame lies outside the viewport");
  const cover = test && coverAt(owner, { x, y });
  return cover ? fail("covered", describe(cover)) : { x, y };
}

/** Scrolls a point of the page into the viewport. @param {Point} at */
export function reveal({ x, y }) {
  const page = document.scrollingElement ?? document.documentElement;
  const [left, top] = [scrollX + x, scrollY + y];
  if (left < 0 || top < 0 || left >= Math.max(page.scrollWidth, innerWidth) || top >= Math.max(page.scrollHeight, innerHeight)) return fail("outside");
  const by = (/** @type {number} */ at, /** @type {number} */ size) => (at < 0 || at >= size ? at - size / 2 : 0);
  scrollBy({ left: by(x, innerWidth), top: by(y, innerHeight), behavior: "instant" });
  return { x: left - scrollX, y: top - scrollY };
}

/** The corners of el, scrolled into view. @param {Element} el */
export function corners(el) {
  if (!el.isConnected) return fail("detached");
  if (!boxes(el).length) return fail("not_visible", "it is hidden or has no size");
  el.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const box = el.getClientRects().length ? el.getBoundingClientRect() : boxes(el)[0];
  return { from: { x: box.left, y: box.top }, to: { x: box.right, y: box.bottom } };
}
