// What Go asks before it moves the pointer.
import { locate, otherPoints, revealPagePoint, toPagePoint } from "./aim.js";
import { controlAround } from "./controls.js";
import { fold, unusable } from "./dom.js";
import { reachIntoFrame } from "./frames.js";
import { watchClick } from "./gesture.js";
import { topAt } from "./hit.js";
import { forgetInvalid } from "./reaction.js";
import { expectInput } from "./witness.js";

/** @import { Wants } from "./aim.js" */
/** @import { Point } from "./dom.js" */
/** @import { Click } from "./gesture.js" */
/** @typedef {Wants & {click?: Click, expect?: string[], spare?: boolean}} Aim The input that follows, and whether other points are wanted. */

const FRAMES = "iframe,frame,object,embed";

/** @param {Element} el */
const identify = (el) => ({ tag: el.localName, id: el.getAttribute("id") ?? "", classes: el.getAttribute("class") ?? "" });

/** Finds a point on el, and gets ready for the input that is to go there. @param {Element} el @param {Aim} wants */
export async function aim(el, wants) {
  const point = await locate(el, wants);
  if ("problem" in point) return point;
  const onFrame = Boolean(topAt(/** @type {Document | ShadowRoot} */ (el.getRootNode()), point)?.matches(FRAMES));
  forgetInvalid();
  if (wants.click && !onFrame) watchClick(el, wants.click);
  if (wants.expect) expectInput(wants.expect, el);
  return { ...point, ...identify(el), onFrame, spare: wants.spare ? otherPoints(el, wants) : [] };
}

/** Is aim for the document around a frame. @param {HTMLElement} owner @param {Point[]} points @param {Aim} wants */
export async function aimThroughFrame(owner, points, wants) {
  const reached = await reachIntoFrame(owner, points, Boolean(wants.patient));
  // A press that reaches the frame does not show here, so any that does has missed.
  if (wants.click && !("problem" in reached)) watchClick(owner, wants.click);
  return reached;
}

/** Says what lies at a point, and gets ready for input there. A part of a control is given as that control. @param {Point} at @param {string[]} expect */
export function aimAtPoint(at, expect) {
  const top = topAt(document, at) ?? document.documentElement;
  const el = controlAround(top) ?? top;
  const isBackground = el === document.documentElement || el === document.body;
  // What a field holds may be a secret.
  const holdsInput = el.matches("input,textarea,select,:read-write");
  // biome-ignore lint/performance/useDomNodeTextContent: what matters is the text that a person sees.
  const text = el.ariaLabel ?? (isBackground || holdsInput ? "" : /** @type {HTMLElement} */ (el).innerText);
  forgetInvalid();
  expectInput(expect);
  return { ...at, ...identify(el), text: fold(text ?? "").slice(0, 80), disabled: Boolean(unusable(el)), onFrame: top.matches(FRAMES) };
}

/** Is aimAtPoint for a point that may first have to be scrolled to. @param {Point} at @param {string[]} expect */
export function revealAndAim(at, expect) {
  const inPage = toPagePoint(at);
  const shown = "problem" in inPage ? inPage : revealPagePoint(inPage);
  return "problem" in shown ? shown : aimAtPoint(shown, expect);
}

/** @param {Point} at */
export const elementAt = (at) => topAt(document, at);
