// What the fields that a page draws itself have in common: a box around the field, and a layer that opens beside it.
import { boxes, fail, fold, labelsOf, lineage } from "./dom.js";
import { fieldsIn, hasFocus, hidingFocusEvents } from "./field.js";
import { frame } from "./time.js";

/** How many elements may lie between a field and the box that is drawn around it. */
const MAX_WRAPPERS = 5;
/** How far, in pixels, a layer may be from the field that opened it. */
const MAX_LAYER_GAP = 40;
const NOT_THE_VALUE = "label,legend,[aria-hidden=true],[aria-live],[role=log],[role=status],[role=listbox],[role=menu],[role=tree]";

/** Asks at each frame until there is an answer, or ms have passed. @template T @param {() => T} ask @param {number} ms @returns {Promise<T>} */
export async function pollFor(ask, ms) {
  const giveUp = performance.now() + ms;
  let answer = ask();
  // A busy page can spend all the time in one task, so it also gets a few frames.
  for (let frames = 0; !answer && (frames < 3 || performance.now() < giveUp); frames++) {
    await frame();
    answer = ask();
  }
  return answer;
}

/** @param {Element} el */
export const isDrawn = (el) => el.isConnected && boxes(el).length > 0;

/** @param {Element} el */
function hasOutline(el) {
  const style = getComputedStyle(el);
  return Number.parseFloat(style.borderBottomWidth) > 0 || style.boxShadow !== "none";
}

/** The box that a person takes for the field. It holds no label and no other field. @param {any} field @returns {HTMLElement} */
export function fieldBox(field) {
  const labels = [...labelsOf(field), ...(field.ariaLabelledByElements ?? [])].filter((label) => !field.contains(label));
  const isOther = (/** @type {Element} */ el) => el !== field && !el.contains(field) && el.role !== "listbox";
  let widget = field;
  for (const parent of lineage(field).slice(1, 1 + MAX_WRAPPERS)) {
    if (hasOutline(widget) || parent.matches("body,form,fieldset,dialog,td,[role=gridcell]")) break;
    if (labels.some((label) => parent.contains(label)) || fieldsIn(parent).some(isOther)) break;
    widget = parent;
  }
  return widget;
}

/** The elements in a widget that show text of their own, such as its tags. @param {Element} widget @returns {{el: Element, text: string}[]} */
export function textsIn(widget) {
  const texts = [];
  for (const el of [widget, ...widget.querySelectorAll("*")]) {
    const own = [...el.childNodes].map((node) => (node instanceof Text ? node.data : ""));
    const text = fold(own.join("").replaceAll("\u200b", ""));
    if (!/[\p{L}\p{N}]/u.test(text) || !isDrawn(el) || getComputedStyle(el).opacity === "0") continue;
    const excluded = el.closest(NOT_THE_VALUE);
    if (!excluded || excluded === widget || !widget.contains(excluded)) texts.push({ el, text });
  }
  return texts;
}

/** The elements that have changed since a field was begun. A layer that it opens is among them. @type {Set<Element>} */
const touched = new Set();
const layerWatch = new MutationObserver((records) => {
  for (const record of records) {
    for (const node of [record.target, ...record.addedNodes]) if (node instanceof Element) touched.add(node);
  }
});

/** @param {Element} field */
export function watchLayers(field) {
  stopWatchingLayers();
  for (const root of [document, field.getRootNode()]) layerWatch.observe(root, { subtree: true, childList: true, attributes: true });
}

export function stopWatchingLayers() {
  layerWatch.disconnect();
  touched.clear();
}

/** Whether anything in the page has changed since watchLayers. */
export const pageStirred = () => touched.size > 0;

/** @param {Element} el */
const floats = (el) => ["absolute", "fixed"].includes(getComputedStyle(el).position);

/** The outermost floating element around el that does not hold the field. @param {Element} el @param {Element} field */
export function layerAround(el, field) {
  const shared = new Set(lineage(field));
  return lineage(el).findLast((at) => !shared.has(at) && floats(at) && at.getBoundingClientRect().height > 0);
}

/** The layers beside a field that have changed since watchLayers. @param {Element} field @returns {Element[]} */
export function layersBeside(field) {
  const widget = fieldBox(field);
  const near = widget.getBoundingClientRect();
  const layers = new Set();
  for (const el of touched) if (el.isConnected) layers.add(layerAround(el, field) ?? (el.firstElementChild && layerAround(el.firstElementChild, field)));
  return [...layers].filter((layer) => {
    if (!layer || !isDrawn(layer)) return false;
    const box = layer.getBoundingClientRect();
    const gap = Math.max(box.top - near.bottom, near.top - box.bottom, box.left - near.right, near.left - box.right);
    const isInside = widget.contains(layer) && box.top >= near.top - 1 && box.bottom <= near.bottom + 1;
    return gap <= MAX_LAYER_GAP && !isInside;
  });
}

/** Takes the focus from a field, so that the page settles what it holds. @param {HTMLElement} field */
export async function leaveField(field) {
  if (hasFocus(field)) field.blur();
  await frame();
}

/** Gives the focus back for the keys that may follow, without opening anything again. @param {HTMLElement} field */
export function returnToField(field) {
  if (document.activeElement === document.body) hidingFocusEvents(field, () => field.focus({ preventScroll: true }));
}

/** Focuses an element that is to take keys. @param {HTMLElement} el */
export async function takeFocus(el) {
  if (!el.isConnected) return fail("detached");
  el.focus();
  await frame();
  return hasFocus(el) ? {} : fail("not_editable", "it does not keep the focus");
}
