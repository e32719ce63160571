// Measuring what a scroll moved.
import { scrollPlaces } from "./aim.js";
import { frame } from "./time.js";

/** @import { Point } from "./dom.js" */

/** @type {[Element, number, number][]} */
let scrollers = [];

/** Notes where all that could scroll under el, or under a point, now is. @param {Element | null} el @param {Point | null} at */
export function beforeScroll(el, at) {
  const centre = at ?? { x: innerWidth / 2, y: innerHeight / 2 };
  scrollers = scrollPlaces(el ?? document.elementFromPoint(centre.x, centre.y) ?? document.documentElement);
  return centre;
}

export async function afterScroll() {
  const places = () => scrollers.map(([at]) => [at.scrollLeft, at.scrollTop]).join();
  for (let still = 0, last = places(), left = 60; still < 3 && left > 0; left--) {
    await frame();
    [still, last] = [places() === last ? still + 1 : 0, places()];
  }
  const moved = scrollers.find(([at, left, top]) => at.scrollLeft !== left || at.scrollTop !== top)?.[0];
  return { scrolled: Boolean(moved), scrollX: Math.round(moved?.scrollLeft ?? scrollX), scrollY: Math.round(moved?.scrollTop ?? scrollY) };
}
