// Fields that are made of several: a date in segments, a code in boxes, a group of radio buttons, and a grid's cell.
import { fail, focused, fold, lineage } from "./dom.js";
import { control, fieldsIn, hasFocus, kindOf, toggleState } from "./field.js";
import { matchOption, optionOf } from "./options.js";
import { tick } from "./time.js";
import { pollFor } from "./widget.js";

/** The width, in pixels, up to which a field may be a box for one character. */
const MAX_BOX_WIDTH = 100;
const MIN_BOXES = 3;
const MAX_BOXES = 32;

/** @param {any} el */
const isBox = (el) => el.localName === "input" && kindOf(el) === "text" && el.offsetWidth <= MAX_BOX_WIDTH;
/** @param {any} el */
const takesOneCharacter = (el) => el.maxLength === 1 || el.getAttribute("size") === "1";

/** One box may take more, for a whole code that the browser fills in. @param {any[]} fields */
function isRowOfBoxes(fields) {
  if (fields.length < MIN_BOXES || !fields.every(isBox)) return false;
  const single = fields.filter(takesOneCharacter);
  return single.length >= fields.length - 1 && fields.every((field) => takesOneCharacter(field) || field.offsetWidth === single[0].offsetWidth);
}

/** The row of one-character boxes that el holds or begins. @param {any} el @returns {any[]} */
export function boxRow(el) {
  if (!isBox(el)) {
    const inside = el.localName === "input" ? [] : fieldsIn(el);
    return isRowOfBoxes(inside) ? inside : [];
  }
  const isLikeFirst = (/** @type {any} */ input) => isBox(input) && Math.abs(input.offsetWidth - el.offsetWidth) <= 2;
  let row = [el];
  for (const around of lineage(el).slice(1, 4)) {
    const inputs = [...around.querySelectorAll("input:not([type=hidden])")];
    const following = inputs.slice(inputs.indexOf(el), inputs.indexOf(el) + MAX_BOXES);
    const end = following.findIndex((input) => !isLikeFirst(input));
    row = end < 0 ? following : following.slice(0, end);
    if (end >= 0 || around.matches("[role=group],fieldset")) break;
  }
  return isRowOfBoxes(row) ? row : [];
}

/** The spin buttons of a date or a time. @param {Element} el @returns {any[]} */
export function segmentsIn(el) {
  const fields = fieldsIn(el);
  return fields.length >= 2 && fields.every((field) => field.role === "spinbutton") ? fields : [];
}

/** @param {Element} el */
export const describeSegments = (el) =>
  segmentsIn(el).map((part) => ({
    text: fold(part.value ?? part.textContent).replace(/\p{Cf}/gu, ""),
    max: Number(part.ariaValueMax),
    now: Number(part.ariaValueNow),
  }));

/** @param {Element} el @param {number} index */
export const partOf = (el, index) => (boxRow(el).length ? boxRow(el) : segmentsIn(el))[index] ?? null;

/** Readies a box or a segment for keys, once the page has moved the focus as it likes. @param {Element} el @param {number} index */
export async function focusPart(el, index) {
  await tick();
  const part = partOf(el, index);
  if (!part?.isConnected) return fail("detached");
  part.focus();
  await pollFor(() => hasFocus(part), 0);
  await tick();
  part.select?.();
  return hasFocus(part) ? {} : fail("not_editable", `its part ${index + 1} does not keep the focus`);
}

/** @param {Element} el @returns {Element[]} */
export function radiosIn(el) {
  const fields = fieldsIn(el);
  return fields.every((field) => field.type === "radio" || field.role === "radio") ? fields : [];
}

/** @param {Element} group */
export function checkedRadio(group) {
  const checked = radiosIn(group).find((radio) => toggleState(radio) === true);
  return checked ? optionOf(checked).label : "";
}

/** @param {Element} group @param {string} text */
export const radioNamed = (group, text) => matchOption(radiosIn(group).map(optionOf), text)?.el ?? null;

/** What a person presses for a toggle: a native one may have no size, and be drawn by what is around it. @param {any} toggle */
export function toggleFace(toggle) {
  const isUnseen = toggle.localName === "input" && !toggle.labels.length && Math.min(toggle.offsetWidth, toggle.offsetHeight) <= 1;
  const around = toggle.parentElement;
  const hasFace = isUnseen && toggle.checkVisibility() && around && around !== document.body && fieldsIn(around).length === 1;
  return hasFace ? around : toggle;
}

/** The field in which a grid's cell is being edited. @param {Element} cell @returns {Element | null} */
export function cellEditor(cell) {
  const inside = fieldsIn(cell).find((field) => field.checkVisibility());
  if (inside) return control(inside);
  const active = focused(null);
  if (!active || !["text", "editor", "select", "picked"].includes(kindOf(active))) return null;
  const own = cell.getBoundingClientRect();
  const other = active.getBoundingClientRect();
  const overlaps = other.left < own.right && other.right > own.left && other.top < own.bottom && other.bottom > own.top;
  return overlaps ? active : null;
}

/** Waits up to ms for a cell to be edited, or to be so no more. @param {Element} cell @param {boolean} editing @param {number} ms */
export const awaitCellEditor = (cell, editing, ms) => pollFor(() => Boolean(cellEditor(cell)) === editing, ms);
