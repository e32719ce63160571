// Setting a field.
import { locate } from "./aim.js";
import { describe, fail, fold } from "./dom.js";
import { control, kindOf, read, untypeable } from "./field.js";
import { noteSecret } from "./secret.js";
import { frame } from "./time.js";

/** Sets what has no keyboard path. A page's own hooks on value do not exist in this world. @param {Element} el @param {() => void} set */
function announce(el, set) {
  /** @type {HTMLElement} */ (el).focus({ preventScroll: true });
  set();
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/** @param {HTMLSelectElement} el @param {string[]} wanted */
function choose(el, wanted) {
  const all = [...el.options];
  const chosen = wanted.map(
    (text) =>
      all.find((o) => o.label === text) ?? all.find((o) => o.value === text) ?? all.find((o) => fold(o.label).toLowerCase() === fold(text).toLowerCase()),
  );
  const missing = wanted.find((_, i) => !chosen[i] || chosen[i].matches(":disabled"));
  const offered = all.filter((o) => !o.matches(":disabled")).slice(0, 30);
  if (missing !== undefined) return fail("option", `it offers no ${JSON.stringify(missing)}, but ${JSON.stringify(offered.map((o) => o.label))}`);
  if (!el.multiple && chosen.length !== 1) return fail("value", "it takes exactly one option");
  announce(el, () => {
    for (const option of all) if (el.multiple || chosen.includes(option)) option.selected = chosen.includes(option);
  });
  return { kind: "select", value: read(el).value };
}

/** Why a field cannot hold text, found on a copy so that the field stays as it is. @param {any} el @param {string} text */
function misfit(el, text) {
  if (el.maxLength >= 0 && text.length > el.maxLength) return fail("value", `it takes at most ${el.maxLength} characters`);
  if (el.localName !== "input") return;
  if (/[\r\n]/.test(text)) return fail("value", "it takes a single line");
  if (el.type !== "number" && kindOf(el) !== "picked") return;
  const copy = el.cloneNode();
  copy.value = text;
  const same =
    el.type === "range" ? text !== "" && Number(copy.value) === Number(text) : el.type === "color" ? copy.value === text.toLowerCase() : copy.value || !text;
  /** @type {Record<string, string>} */
  const forms = {
    date: "2030-12-31",
    time: "23:59",
    "datetime-local": "2030-12-31T23:59",
    month: "2030-12",
    week: "2030-W52",
    color: "#ff8800",
    number: "12.5",
  };
  if (!same)
    return fail(
      "value",
      el.type === "range" ? `it takes ${el.min || 0} to ${el.max || 100} in steps of ${el.step || 1}` : `it takes a ${el.type} like ${forms[el.type]}`,
    );
}

/**
 * Checks that a field can take a value. Text is left selected for Go to
 * replace and a toggle for Go to click; the rest is set here.
 * @param {Element} el @param {string[]} values
 */
export async function beginFill(el, values) {
  const field = control(el);
  const [kind, text] = [kindOf(field), values[0] ?? ""];
  if (!el.isConnected) return fail("detached");
  if (kind === "none") return fail("not_editable", `${describe(field)} is not a form field`);
  if (kind === "file") return fail("value", "it takes files, not a value");
  if (kind !== "select" && values.length !== 1) return fail("value", "it takes one value, not a list");
  if (kind === "toggle") return { ...read(field), radio: /radio/.test(field.type ?? field.role) };
  const place = await locate(field, { enabled: true });
  const problem = "problem" in place ? place : (untypeable(field) ?? (kind === "select" ? undefined : misfit(field, text)));
  if (problem) return problem;
  noteSecret(field, false);
  if (kind === "select") return choose(field, values);
  if (kind === "picked") announce(field, () => (field.value = text));
  else field.focus();
  if (kind === "text") field.select();
  if (kind === "editor") {
    getSelection()?.selectAllChildren(field);
    await frame(); // An editor learns of the selection from an event.
  }
  return read(field);
}
