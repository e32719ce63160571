// Preparing the page for a screenshot.
import { describe, lineage, queryDeep } from "./dom.js";
import { after, drawn, frame, tick } from "./time.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Rect */

/** How far into a scrolling box a point is brought, as a share of its size. Bars that stick to the edge are smaller. */
const INSET = 0.25;
/** Glyphs and rounding make content a few pixels larger than its box. */
const SLACK = 4;
/** How long a style is overridden, if the picture is never ended. */
const FORCED_MS = 60_000;

/** What has been scrolled for the picture, and from where. @type {Map<Element, ScrollToOptions>} */
const scrolledFrom = new Map();
/** @type {Animation[]} */
let forced = [];

const pageScroller = () => document.scrollingElement ?? document.documentElement;

/** The inside of a box that scrolls, without borders and scroll bars. @param {Element} el @returns {Rect} */
function portOf(el) {
  if (el === pageScroller()) return { x: 0, y: 0, width: el.clientWidth || innerWidth, height: el.clientHeight || innerHeight };
  const box = el.getBoundingClientRect();
  const scale = el instanceof HTMLElement && el.offsetWidth ? Math.round((100 * box.width) / el.offsetWidth) / 100 : 1;
  return { x: box.x + el.clientLeft * scale, y: box.y + el.clientTop * scale, width: el.clientWidth * scale, height: el.clientHeight * scale };
}

/** @param {Element} el */
function clipsContent(el) {
  const style = getComputedStyle(el);
  if (el === document.documentElement || style.display === "inline" || style.display === "contents") return false;
  if (el === document.body && getComputedStyle(document.documentElement).overflow === "visible") return false; // It goes to the viewport.
  return style.overflow !== "visible";
}

/** The boxes that clip el, the innermost first and the page last. @param {Element} el */
function clippers(el) {
  const found = [];
  let position = getComputedStyle(el).position;
  for (const above of lineage(el).slice(1)) {
    const style = getComputedStyle(above);
    const holdsAll = style.transform !== "none";
    const holds = position === "fixed" ? holdsAll : position !== "absolute" || holdsAll || style.position !== "static";
    if (!holds) continue;
    position = style.position;
    if (clipsContent(above)) found.push(above);
  }
  return [...found, pageScroller()];
}

/** @param {Element} el @param {number} left @param {number} top */
function scrollBy(el, left, top) {
  if (!scrolledFrom.has(el)) scrolledFrom.set(el, { left: el.scrollLeft, top: el.scrollTop, behavior: "instant" });
  el.scrollBy({ left, top, behavior: "instant" });
}

/** el's box, or with whole set, the box of all that it scrolls down to. @param {Element} el @param {boolean} whole @returns {Rect} */
function subjectOf(el, whole) {
  if (!whole) {
    const range = document.createRange(); // An element with display: contents has only the boxes of its content.
    range.selectNodeContents(el);
    const { x, y, width, height } = (el.getClientRects().length ? el : range).getBoundingClientRect();
    return { x, y, width, height };
  }
  const port = portOf(el);
  const style = getComputedStyle(el);
  const startsAtBottom = style.display.includes("flex") && style.flexDirection === "column-reverse";
  const above = el.scrollTop + (startsAtBottom ? el.scrollHeight - el.clientHeight : 0);
  return { ...port, y: port.y - above, height: el.scrollHeight };
}

/** @param {Element} el @param {boolean} whole */
const clippersOf = (el, whole) => [...new Set(whole ? [el, ...clippers(el)] : clippers(el))];

/** Where the subject of a picture is, and the boxes through which it is seen. @param {Element} el @param {boolean} whole */
export const viewOf = (el, whole) => ({ subject: subjectOf(el, whole), ports: clippersOf(el, whole).map(portOf) });

/**
 * Scrolls a point of the subject into view, in each direction in which a box does not show all of the subject.
 * @param {Element} el @param {boolean} whole @param {{x: number, y: number}} at From the subject's corner.
 */
export function showPart(el, whole, at) {
  for (const clipper of clippersOf(el, whole)) {
    const subject = subjectOf(el, whole);
    const port = portOf(clipper);
    const fitsAcross = subject.x >= port.x - 1 && subject.x + subject.width <= port.x + port.width + 1;
    const fitsDown = subject.y >= port.y - 1 && subject.y + subject.height <= port.y + port.height + 1;
    const insetAcross = subject.width <= port.width ? (port.width - subject.width) / 2 : port.width * INSET;
    const insetDown = subject.height <= port.height ? (port.height - subject.height) / 2 : port.height * INSET;
    const left = fitsAcross ? 0 : subject.x + at.x - port.x - insetAcross;
    const top = fitsDown ? 0 : subject.y + at.y - port.y - insetDown;
    scrollBy(clipper, Math.round(left), Math.round(top));
  }
}

/** Something that lies over el, if only in part. @param {Element} el */
function coverOf(el) {
  const { x, y, width, height } = subjectOf(el, false);
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  const around = lineage(el);
  const floats = (/** @type {Element} */ at) => !around.includes(at) && ["fixed", "sticky"].includes(getComputedStyle(at).position);
  for (const across of [x + 2, x + width / 2, x + width - 2]) {
    for (const down of [y + 2, y + height / 2, y + height - 2]) {
      const top = root.elementFromPoint(across, down);
      const above = top ? lineage(top) : [];
      const cover = !above.includes(el) && above.find(floats);
      if (cover) return cover;
    }
  }
}

/** Moves el from under a bar, if scrolling can, and describes what still lies over it. @param {Element} el */
export function uncover(el) {
  if (!coverOf(el)) return "";
  el.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const cover = coverOf(el);
  return cover ? describe(cover) : "";
}

/** @param {Element} el */
function hidesContent(el) {
  const isLonger = el.scrollHeight > el.clientHeight + SLACK;
  const isWider = el.scrollWidth > el.clientWidth + SLACK;
  if (!(isLonger || isWider) || el.clientHeight <= 16 || el.clientWidth <= 16 || !clipsContent(el)) return false;
  const { overflowX, overflowY } = getComputedStyle(el);
  const scrolls = (isLonger && /auto|scroll/.test(overflowY)) || (isWider && /auto|scroll/.test(overflowX));
  return scrolls && el.checkVisibility({ opacityProperty: true, visibilityProperty: true });
}

/** @param {Element | null} el */
const scrollersIn = (el) => [...(el ? [el] : []), ...queryDeep(el ?? document, "*")].filter(hidesContent);

/** Describes the boxes in el, or in the page, that show only a part of their content. @param {Element | null} el @param {Element | null} unrolled */
export function partlyShown(el, unrolled) {
  const isCut = (/** @type {Element} */ box) => box !== unrolled || box.scrollWidth > box.clientWidth + SLACK;
  return scrollersIn(el).filter(isCut).slice(0, 3).map(describe);
}

/** Reports whether the document is longer than its frame shows. */
export const overflowsFrame = () => innerHeight > 50 && pageScroller().scrollHeight > innerHeight + SLACK;

/** The box that scrolls in place of the page, as in an app with a fixed frame, or null. */
export function mainScroller() {
  if (pageScroller().scrollHeight > innerHeight + SLACK && !/hidden|clip/.test(getComputedStyle(document.body ?? pageScroller()).overflowY)) return null;
  const areaOf = (/** @type {Element} */ el) => el.clientWidth * el.clientHeight;
  const isMain = (/** @type {Element} */ el) => {
    const port = portOf(el);
    const isInView = port.y >= -1 && port.y + port.height <= innerHeight + 1 && port.x >= -1 && port.x + port.width <= innerWidth + 1;
    return isInView && el.scrollHeight > el.clientHeight + SLACK && areaOf(el) >= 0.3 * innerWidth * innerHeight;
  };
  const candidates = scrollersIn(null).filter(isMain);
  return candidates.sort((a, b) => areaOf(b) - areaOf(a))[0] ?? null;
}

export const pageElement = pageScroller;

/**
 * Scrolls through the page, so that it loads and draws what it keeps for later, and ends at the top.
 * @param {number} height How far to go. @param {number} limit In ms.
 * @returns {Promise<{finished: boolean, forgets: boolean}>} forgets says that the page takes away what is out of view.
 */
export async function sweep(height, limit) {
  const giveUp = performance.now() + limit;
  // An animation overrides the style with no change to the DOM, and ends by itself if nobody ends it.
  const deferred = queryDeep(document, "*").filter((el) => getComputedStyle(el).contentVisibility === "auto");
  forced = deferred.map((el) => el.animate({ contentVisibility: ["visible", "visible"] }, FORCED_MS));
  // Chrome takes the scroll bar away to draw beyond the viewport, which would move the page after it was measured, and for good.
  forced.push(document.documentElement.animate({ scrollbarWidth: ["none", "none"] }, FORCED_MS));
  const page = pageScroller();
  const end = Math.min(page.scrollHeight, height);
  let y = 0;
  for (; y < end && performance.now() < giveUp; y += innerHeight) {
    scrollBy(page, 0, y - page.scrollTop);
    await frame();
    await tick(); // Observers of intersection are told after the frame.
  }
  await drawn();
  let removed = 0;
  const observer = new MutationObserver((changes) => {
    for (const change of changes) removed += [...change.removedNodes].filter((node) => node instanceof Element).length;
  });
  observer.observe(document, { subtree: true, childList: true });
  scrollBy(page, 0, -page.scrollTop);
  await drawn();
  await tick();
  observer.disconnect();
  return { finished: y >= end, forgets: removed >= 3 || document.getAnimations().some(fadesOutBelow) };
}

/** @param {Animation} animation */
function fadesOutBelow(animation) {
  const effect = /** @type {KeyframeEffect} */ (animation.effect);
  const isBelow = (effect.target?.getBoundingClientRect().top ?? 0) > innerHeight;
  return animation instanceof CSSTransition && isBelow && effect.getKeyframes().at(-1)?.opacity === "0";
}

/**
 * Waits for images to load and for short animations to end, and counts the images that have not.
 * @param {boolean} everywhere Or else only in the viewport. @param {number} limit In ms.
 */
export async function awaitPainted(everywhere, limit) {
  await drawn();
  const matters = (/** @type {Element | null} */ el) => {
    const box = el?.getBoundingClientRect();
    return box && el?.checkVisibility() && box.left < innerWidth && box.right >= 0 && (everywhere || (box.top < innerHeight && box.bottom >= 0));
  };
  const loading = /** @type {HTMLImageElement[]} */ (queryDeep(document, "img")).filter((image) => !image.complete && matters(image));
  const endsSoon = (/** @type {Animation} */ { playState, effect }) =>
    playState === "running" && Number(effect?.getComputedTiming().endTime) <= limit && matters(/** @type {KeyframeEffect} */ (effect).target);
  const animations = document.getAnimations().filter(endsSoon);
  const awaited = [...loading.map((image) => image.decode()), ...animations.map((animation) => animation.finished)];
  if (awaited.length) await Promise.race([Promise.allSettled(awaited), new Promise((done) => after(limit, () => done(null)))]);
  return loading.filter((image) => !image.complete).length;
}

/** Undoes what was done for the picture. */
export function endPicture() {
  for (const animation of forced) animation.cancel();
  forced = [];
  for (const [el, place] of scrolledFrom) el.scrollTo(place);
  scrolledFrom.clear();
}
