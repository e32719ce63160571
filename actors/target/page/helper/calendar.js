// Text fields that open a calendar or a clock.
import { lineage } from "./dom.js";
import { fieldsIn, kindOf } from "./field.js";
import { frame, tick } from "./time.js";
import { layersBeside, leaveField, pageStirred, pollFor, returnToField } from "./widget.js";

/** A layer with this many bare numbers is a calendar or a clock. */
const MIN_NUMBERS = 12;
const GRID = "table,[role=grid]";

/** @param {Element} layer */
function isCalendar(layer) {
  if (layer.matches(GRID) || layer.querySelector(GRID)) return true;
  const texts = [...layer.querySelectorAll("*")].filter((el) => !el.children.length).map((el) => el.textContent ?? "");
  return texts.filter((text) => /^\s*\d{1,4}\s*$/.test(text)).length >= MIN_NUMBERS;
}

/** @param {Element} field */
const calendarOf = (field) => layersBeside(field).find(isCalendar);

/** Waits up to ms for a field to open a calendar, unless the page has not reacted at all. @param {Element} field @param {number} ms */
export async function awaitCalendar(field, ms) {
  await tick();
  return pageStirred() && Boolean(await pollFor(() => calendarOf(field), ms));
}

/** Leaves a field, and tells whether its calendar has gone within ms. @param {HTMLElement} field @param {number} ms */
export async function leaveCalendar(field, ms) {
  await frame();
  await leaveField(field);
  const closed = await pollFor(() => !calendarOf(field), ms);
  returnToField(field);
  return closed;
}

/** The field for the end of a range, if this one is for its start: the two have one box drawn around them. @param {Element} field */
export function rangeEnd(field) {
  for (const around of lineage(field).slice(0, 4)) {
    const style = getComputedStyle(around);
    if (Number.parseFloat(style.borderBottomWidth) === 0 && style.boxShadow === "none") continue;
    const fields = fieldsIn(around);
    return fields.length === 2 && fields[0] === field && kindOf(fields[1]) === "text" ? fields[1] : null;
  }
  return null;
}
