// Waiting for an element to come to rest.
import { lineage } from "./dom.js";
import { after, frame } from "./time.js";

/** How long an animation may still have to run, in ms, to be waited out. */
const ANIMATION_LIMIT = 5000;
/** An element that has kept near its place for this long, in ms, only pulses or sways. */
const SWAY_TIME = 300;
/** A box that scrolled this recently, in ms, may still be scrolling. */
const SCROLL_TIME = 100;
const SET_BY_SCRIPT = /(^|;)\s*(transform|translate|left|top|right|bottom|inset|margin[\w-]*)\s*:/;

/** When the page, and each box that scrolls, last moved. @type {WeakMap<EventTarget, number>} */
const scrolledAt = new WeakMap();
/** @param {EventTarget | null} target */
const noteScroll = (target) => scrolledAt.set(target instanceof Element ? target : document, performance.now());
if (scrollX || scrollY) noteScroll(document);
addEventListener("scroll", (event) => noteScroll(event.target), { capture: true, passive: true });

/** @param {Element} el */
const animationsOf = (el) => lineage(el).flatMap((at) => at.getAnimations().filter((animation) => animation.playState === "running"));

/** @param {Animation} animation @returns {number} In ms. It is infinite or NaN for one that never ends by itself. */
function timeLeft(animation) {
  const end = animation.effect?.getComputedTiming().endTime;
  const now = animation.currentTime;
  if (typeof end !== "number" || typeof now !== "number") return Number.NaN;
  return (animation.playbackRate < 0 ? now : end - now) / Math.abs(animation.playbackRate);
}

/** How long the animations on and above el that will end soon still have to run, in ms. @param {Element} el */
export function animatedFor(el) {
  const times = animationsOf(el).map(timeLeft);
  return Math.max(0, ...times.filter((time) => time <= ANIMATION_LIMIT));
}

/** @param {number} ms @returns {Promise<void>} */
export const sitOut = (ms) => new Promise((done) => after(ms, done));

/** @param {DOMRect} a @param {DOMRect} b */
const sameBox = (a, b) => a.x === b.x && a.y === b.y && a.width === b.width && a.height === b.height;

/** Whether the middle of a box that has moved still lies well within where it was. @param {DOMRect} was @param {DOMRect} now */
function keptNear(was, now) {
  const drift = (/** @type {number} */ from, /** @type {number} */ to) => Math.abs(to - from);
  const across = drift(was.x + was.width / 2, now.x + now.width / 2);
  const down = drift(was.y + was.height / 2, now.y + now.height / 2);
  return across <= was.width * 0.4 && down <= was.height * 0.4;
}

/** Whether el's box changes within two frames. @param {Element} el */
async function changesNow(el) {
  const before = el.getBoundingClientRect();
  await frame();
  if (!sameBox(before, el.getBoundingClientRect())) return true;
  await frame();
  return !sameBox(before, el.getBoundingClientRect());
}

/**
 * Whether el is on its way somewhere; if so, this has waited for some or all of that. One that moves for ever is not:
 * a click is checked as it lands. It looks only where there is a sign of movement, since the look costs two frames.
 * @param {Element} el
 */
export async function isOnItsWay(el) {
  const above = lineage(el);
  const scrolling = [document, ...above.slice(1)].some((at) => performance.now() - (scrolledAt.get(at) ?? -Infinity) <= SCROLL_TIME);
  const scripted = above.some((at) => SET_BY_SCRIPT.test(at.getAttribute("style") ?? ""));
  if (!scrolling && !scripted && !animatedFor(el)) return false;
  if (!(await changesNow(el))) return false;
  if (scrolling) return true;
  const left = animatedFor(el);
  if (left) {
    await sitOut(left);
    return true;
  }
  const began = performance.now();
  const place = el.getBoundingClientRect();
  while (performance.now() - began < SWAY_TIME) {
    if (!(await changesNow(el)) || !keptNear(place, el.getBoundingClientRect())) return true;
  }
  return false;
}
