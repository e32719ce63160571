// Setting the browser's own fields that have no keyboard path, and checking what they can hold.
import { fail, fold } from "./dom.js";
import { kindOf } from "./field.js";

/** @import { Problem } from "./dom.js" */

const MAX_OFFERED = 30;
/** @type {Record<string, string>} */
const EXAMPLES = {
  date: "2030-12-31",
  time: "23:59",
  "datetime-local": "2030-12-31T23:59",
  month: "2030-12",
  week: "2030-W52",
  color: "#ff8800",
  number: "12.5",
};

/** Runs set, and tells the page as Chrome would. A page's own hooks on value do not exist in this world. @param {HTMLElement} el @param {() => void} set */
export function setNatively(el, set) {
  el.focus({ preventScroll: true });
  set();
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {HTMLOptionElement} option */
function canBeChosen(option) {
  const parts = [option, option.closest("optgroup") ?? option];
  return !option.matches(":disabled") && parts.every((part) => !part.hidden && getComputedStyle(part).display !== "none");
}

/** @param {HTMLOptionElement[]} options @param {string} text */
function optionFor(options, text) {
  const loose = fold(text).toLowerCase();
  const exact = options.find((option) => option.label === text) ?? options.find((option) => option.value === text);
  return exact ?? options.find((option) => fold(option.label).toLowerCase() === loose);
}

/** Chooses in a select, and gives what it then should hold. @param {HTMLSelectElement} el @param {string[]} wanted @returns {Problem | {value: unknown}} */
export function chooseNatively(el, wanted) {
  const offered = [...el.options].filter(canBeChosen);
  /** @type {HTMLOptionElement[]} */
  const chosen = [];
  for (const text of wanted) {
    const option = optionFor(offered, text);
    if (!option) {
      const labels = JSON.stringify(offered.slice(0, MAX_OFFERED).map(({ label }) => label));
      return fail("option", `it offers no ${JSON.stringify(text)}, but ${labels}${offered.length > MAX_OFFERED ? " and more" : ""}`);
    }
    chosen.push(option);
  }
  if (!el.multiple && chosen.length !== 1) return fail("value", "it takes exactly one option");
  const isChosen = new Set(chosen);
  const labels = offered.filter((option) => isChosen.has(option)).map(({ label }) => label);
  setNatively(el, () => {
    if (el.multiple) for (const option of el.options) option.selected = isChosen.has(option);
    else el.selectedIndex = chosen[0].index;
  });
  return { value: el.multiple ? labels : labels[0] };
}

/** Why a field cannot hold text, found on a copy so that the field stays as it is. @param {any} el @param {string} text */
export function misfit(el, text) {
  if (el.maxLength >= 0 && text.length > el.maxLength) return fail("value", `it takes at most ${el.maxLength} characters`);
  if (el.localName !== "input") return;
  if (/[\r\n]/.test(text)) return fail("value", "it takes a single line");
  if (el.type !== "number" && kindOf(el) !== "picked") return;
  const copy = el.cloneNode();
  copy.value = text;
  if (el.type === "range") {
    const fits = text !== "" && Number(copy.value) === Number(text);
    return fits ? undefined : fail("value", `it takes ${el.min || 0} to ${el.max || 100} in steps of ${el.step || 1}`);
  }
  const fits = el.type === "color" ? copy.value === text.toLowerCase() : copy.value !== "" || text === "";
  return fits ? undefined : fail("value", `it takes a ${el.type} like ${EXAMPLES[el.type]}`);
}
