// Finding a point at which the pointer reaches an element.
import { isIconIn, isTiny, widgetOf } from "./controls.js";
import { boxes, fail, imageOf, labelsOf, lineage, unusable } from "./dom.js";
import { coverAt, obstacleAt, topAt } from "./hit.js";
import { animatedFor, isOnItsWay, sitOut } from "./motion.js";

/** @import { Point, Problem } from "./dom.js" */
/** @typedef {{left: number, top: number, right: number, bottom: number}} Area */
/** @typedef {{block: ScrollLogicalPosition, inline?: ScrollLogicalPosition, shift?: number}} Place shift is a share of the scroller's height. */

/**
 * @typedef {object} Wants
 * @property {boolean} [enabled] A disabled element is refused.
 * @property {boolean} [itself] The other controls inside the element are avoided.
 * @property {boolean} [patient] A moving element is waited for.
 * @property {ScrollLogicalPosition} [scrollTo] Where to bring the element first, even if its own document shows it.
 */

/** Where to bring an element, in turn: bars may lie over the middle and any of the edges. @type {Place[]} */
const PLACES = [
  { block: "center" },
  { block: "end" },
  { block: "start" },
  { block: "center", inline: "end" },
  { block: "center", inline: "start" },
  ...[0.15, -0.15, 0.27, -0.27, 0.39, -0.39].map((shift) => /** @type {Place} */ ({ block: "center", shift })),
];
/** Shares of a box's width and height at which to try a point, the best first. */
const MIDDLE = [0.5];
const COARSE = [0.5, 0.15, 0.85];
const FINE = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9, 0.04, 0.96, 0, 1];
const MAX_BOXES = 8;
const OUTSIDE = fail("not_visible", "it lies outside the viewport, and scrolling does not bring it in");

/** Where to aim for el. A label is aimed at only where a click on it does the same. @param {Element} el */
function surfacesOf(el) {
  const widget = widgetOf(el);
  if (widget) return [widget];
  const pressable = el.matches("button,input:is([type=checkbox],[type=radio],[type=file],[type=button],[type=submit],[type=reset])");
  return labelsOf(el).length && (pressable || isTiny(el)) ? [el, ...labelsOf(el)] : [el];
}

/** @param {Area} a @param {Area} b @returns {Area} */
function overlap(a, b) {
  return { left: Math.max(a.left, b.left), top: Math.max(a.top, b.top), right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom) };
}

/** @param {Area} area */
const isEmpty = (area) => area.right <= area.left || area.bottom <= area.top;

const viewport = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

/** @param {Point} at */
export const inViewport = ({ x, y }) => x >= 0 && y >= 0 && x < innerWidth && y < innerHeight;

/** The part of the viewport that the scrollers around el leave open. @param {Element} el */
function openingFor(el) {
  const clipping = lineage(el).filter((at) => at !== el && at !== document.documentElement && getComputedStyle(at).overflow !== "visible");
  return clipping.reduce((open, at) => overlap(open, at.getBoundingClientRect()), viewport());
}

/** Points of a grid over an area: on whole pixels, and one in from the edges, where there is room. @param {Area} area @param {number[]} shares */
function grid(area, shares) {
  /** @param {number} from @param {number} to */
  const along = (from, to) => (to - from < 3 ? [(from + to) / 2] : [...new Set(shares.map((share) => Math.round(from + 1 + (to - from - 2) * share)))]);
  return isEmpty(area) ? [] : along(area.top, area.bottom).flatMap((y) => along(area.left, area.right).map((x) => ({ x, y })));
}

/** Points on the stroke of a shape, which may fill little of its box. @param {Element} el @returns {Point[]} */
function alongStroke(el) {
  if (!(el instanceof SVGGeometryElement)) return [];
  const toViewport = el.getScreenCTM() ?? undefined;
  return FINE.map((share) => el.getPointAtLength(share * el.getTotalLength()).matrixTransform(toViewport)).map(({ x, y }) => ({ x, y }));
}

/** The points to try, the best first. @param {Element} el @param {number[]} shares @returns {Generator<Point>} */
function* candidates(el, shares) {
  for (const surface of surfacesOf(el)) {
    const all = shares === FINE ? [surface, ...surface.children].flatMap(boxes) : boxes(surface);
    for (const box of all.slice(0, MAX_BOXES)) {
      if (shares === MIDDLE) {
        yield* grid(box, shares);
        continue;
      }
      // A fixed or absolute element may have escaped its scrollers.
      const open = overlap(box, openingFor(surface));
      yield* grid(isEmpty(open) ? overlap(box, viewport()) : open, shares);
    }
    if (shares === FINE) yield* alongStroke(surface);
  }
}

/**
 * A point that reaches el as the page now lies. One on an icon inside it is the last choice.
 * @param {Element} el @param {number[]} shares @param {Wants} wants @returns {Point | Problem}
 */
function reach(el, shares, wants) {
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  let first;
  let onIcon;
  for (const point of candidates(el, shares)) {
    if (!inViewport(point)) continue;
    const obstacle = obstacleAt(el, point, wants.itself);
    if (obstacle) first ??= obstacle;
    else if (wants.itself && isIconIn(el, topAt(root, point) ?? el)) onIcon ??= point;
    else return point;
  }
  const onlyPartsInTheWay = onIcon || first?.problem === "filled";
  if (shares === MIDDLE && onlyPartsInTheWay) return reach(el, COARSE, wants);
  return onIcon ?? first ?? OUTSIDE;
}

/** More points that reach el, for when something in an outer document covers the best. @param {Element} el @param {Wants} wants */
export function otherPoints(el, wants) {
  return [...candidates(el, COARSE), ...candidates(el, FINE)].filter((point) => inViewport(point) && !obstacleAt(el, point, wants.itself));
}

/** @param {Element} el @returns {[Element, number, number][]} Each element at and above el, with how far it is scrolled. */
export const scrollPlaces = (el) => lineage(el).map((at) => [at, at.scrollLeft, at.scrollTop]);

/** @param {Element} el @param {Place} place */
function bring(el, { block, inline = "center", shift }) {
  el.scrollIntoView({ block, inline, behavior: "instant" });
  if (!shift) return;
  const scroller = lineage(el).find((at) => at !== el && at.scrollTop > 0) ?? document.scrollingElement;
  scroller?.scrollBy({ top: shift * scroller.clientHeight, behavior: "instant" });
}

/**
 * Scrolls until a point reaches el. A failure leaves the scrolling as it was.
 * @param {Element} el @param {Element} shown What to scroll to. @param {Wants} wants @returns {Point | Problem}
 */
function scrollAndReach(el, shown, wants) {
  const before = scrollPlaces(shown);
  const scrollBack = () => {
    for (const [at, left, top] of before) at.scrollTo({ left, top, behavior: "instant" });
  };
  for (const place of PLACES) {
    bring(shown, place);
    const found = reach(el, COARSE, wants);
    if (!("problem" in found)) return found;
  }
  // Only a sliver of it may show: where it was, or where it is least likely to be covered.
  scrollBack();
  const asItWas = reach(el, FINE, wants);
  if (!("problem" in asItWas)) return asItWas;
  bring(shown, PLACES[0]);
  const centred = reach(el, FINE, wants);
  if ("problem" in centred) scrollBack();
  return centred;
}

/** How long el, or what covers its middle, is still being animated, in ms. @param {Element} el @param {Element} shown */
function passingFor(el, shown) {
  const [middle] = grid(overlap(boxes(shown)[0] ?? viewport(), viewport()), MIDDLE);
  const cover = middle && coverAt(el, middle);
  return Math.max(animatedFor(el), cover ? animatedFor(cover) : 0);
}

/** Brings el to where a pointer can reach it. @param {Element} el @param {Wants} wants @returns {Promise<Point | Problem>} */
export async function locate(el, wants) {
  if (!el.isConnected) return fail("detached");
  const surface = surfacesOf(el).find((part) => boxes(part).length);
  if (!surface) return fail("not_visible", "it is hidden or has no size");
  const shown = imageOf(surface) ?? surface;
  const refusal = wants.enabled && unusable(el);
  if (refusal) return refusal;
  if (wants.patient && (await isOnItsWay(shown))) return fail("moving", "it keeps moving");
  if (wants.scrollTo) bring(shown, { block: wants.scrollTo });

  let found = reach(el, MIDDLE, wants);
  if ("problem" in found) found = scrollAndReach(el, shown, wants);
  if (!("problem" in found)) return found;
  if (wants.patient) await sitOut(passingFor(el, shown));
  return getComputedStyle(el).pointerEvents === "none" ? fail("disabled", "it takes no pointer events") : found;
}

/** A point of the viewport as a point of the page. @param {Point} at @returns {Point | Problem} */
export function toPagePoint({ x, y }) {
  const page = document.scrollingElement ?? document.documentElement;
  const at = { x: scrollX + x, y: scrollY + y };
  const inPage = at.x >= 0 && at.y >= 0 && at.x < Math.max(page.scrollWidth, innerWidth) && at.y < Math.max(page.scrollHeight, innerHeight);
  return inPage || inViewport({ x, y }) ? at : fail("outside");
}

/** Scrolls a point of the page into the viewport, and says where it is then. @param {Point} at @returns {Point | Problem} */
export function revealPagePoint({ x, y }) {
  /** @param {number} offset @param {number} size */
  const distance = (offset, size) => (offset < 0 || offset >= size ? offset - size / 2 : 0);
  const left = distance(x - scrollX, innerWidth);
  const top = distance(y - scrollY, innerHeight);
  if (left || top) scrollBy({ left, top, behavior: "instant" });
  const shown = { x: x - scrollX, y: y - scrollY };
  return inViewport(shown) ? shown : fail("outside");
}

/** The corners of el, scrolled into view. @param {Element} el */
export function corners(el) {
  if (!el.isConnected) return fail("detached");
  if (!boxes(el).length) return fail("not_visible", "it is hidden or has no size");
  el.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const box = el.getClientRects().length ? el.getBoundingClientRect() : boxes(el)[0];
  return { from: { x: box.left, y: box.top }, to: { x: box.right, y: box.bottom } };
}
