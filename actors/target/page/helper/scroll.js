// Measuring what a scroll moved.
import { scrollPlaces } from "./aim.js";
import { topAt } from "./hit.js";
import { frame } from "./time.js";

/** @import { Point } from "./dom.js" */

/** A scroll is over after this many frames without movement, and is waited for this many at most. */
const STILL_FRAMES = 3;
const MAX_FRAMES = 60;

/** @type {[Element, number, number][]} */
let scrollers = [];

export const viewportMiddle = () => ({ x: innerWidth / 2, y: innerHeight / 2 });

/** Notes where all that could scroll at el, or else at a point, now is. @param {Element | null} el @param {Point} at */
export function beforeScroll(el, at) {
  scrollers = scrollPlaces(el ?? topAt(document, at) ?? document.documentElement);
}

/** Waits for the scroll to end, and says where it left the innermost box that moved, or else the page. */
export async function afterScroll() {
  const places = () => scrollers.map(([at]) => [at.scrollLeft, at.scrollTop]).join();
  let still = 0;
  for (let frames = 0; still < STILL_FRAMES && frames < MAX_FRAMES; frames++) {
    const before = places();
    await frame();
    still = places() === before ? still + 1 : 0;
  }
  const moved = scrollers.find(([at, left, top]) => at.scrollLeft !== left || at.scrollTop !== top)?.[0];
  return { scrolled: Boolean(moved), scrollX: Math.round(moved?.scrollLeft ?? scrollX), scrollY: Math.round(moved?.scrollTop ?? scrollY) };
}
