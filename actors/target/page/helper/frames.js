// Carrying points between a frame and the document around it.
import { inViewport } from "./aim.js";
import { boxes, fail, lineage } from "./dom.js";
import { obstacleAt } from "./hit.js";
import { isOnItsWay } from "./motion.js";

/** @import { Point, Problem } from "./dom.js" */

/** How an element's own styles turn, scale and skew it. @param {Element} el */
function distortionOf(el) {
  const style = getComputedStyle(el);
  const matrix = new DOMMatrix().scale(Number(style.zoom) || 1);
  if (/^\S+deg$/.test(style.rotate)) matrix.rotateSelf(Number.parseFloat(style.rotate));
  if (style.scale !== "none") matrix.scaleSelf(...style.scale.split(" ").slice(0, 2).map(Number));
  const { a, b, c, d } = new DOMMatrix(style.transform);
  return matrix.multiply(new DOMMatrix([a, b, c, d, 0, 0]));
}

/** The map from the viewport of the frame that owner holds to this document's. The centre of a box survives any distortion. @param {HTMLElement} owner */
function frameMatrix(owner) {
  const box = owner.getBoundingClientRect();
  const style = getComputedStyle(owner);
  const matrix = new DOMMatrix().translate(box.left + box.width / 2, box.top + box.height / 2);
  for (const at of lineage(owner).reverse()) matrix.multiplySelf(distortionOf(at));
  const left = owner.clientLeft + Number.parseFloat(style.paddingLeft) - owner.offsetWidth / 2;
  const top = owner.clientTop + Number.parseFloat(style.paddingTop) - owner.offsetHeight / 2;
  return matrix.translate(left, top);
}

/** @param {DOMMatrix} matrix @param {Point} at @returns {Point} */
function carry(matrix, at) {
  const { x, y } = matrix.transformPoint(at);
  return { x, y };
}

/** @param {HTMLElement} owner @param {Point} at @returns {Point | Problem} */
export const outOfFrame = (owner, at) => (boxes(owner).length ? carry(frameMatrix(owner), at) : fail("not_visible", "its frame is hidden"));

/** @param {HTMLElement} owner @param {Point} at */
export const intoFrame = (owner, at) => carry(frameMatrix(owner).inverse(), at);

/**
 * Carries points out of a frame, and keeps those at which nothing in this document lies over it.
 * @param {HTMLElement} owner @param {Point[]} points @param {boolean} patient @returns {Promise<{points: Point[]} | Problem>}
 */
export async function reachIntoFrame(owner, points, patient) {
  if (!boxes(owner).length) return fail("not_visible", "its frame is hidden");
  if (patient && (await isOnItsWay(owner))) return fail("moving", "its frame keeps moving");
  const matrix = frameMatrix(owner);
  const shown = points.map((at) => carry(matrix, at)).filter(inViewport);
  if (!shown.length) return fail("not_visible", "its frame lies outside the viewport");
  const obstacles = shown.map((at) => obstacleAt(owner, at));
  const open = shown.filter((_, i) => !obstacles[i]);
  return open.length ? { points: open } : /** @type {Problem} */ (obstacles[0]);
}
