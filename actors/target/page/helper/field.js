// biome-ignore-all lint/performance/useDomNodeTextContent: what matters here is the text that a person sees.
// Telling what kind of field an element is, and reading it.
import { describe, fail, lineage, queryDeep } from "./dom.js";
import { noteSecret, secrecy } from "./secret.js";
import { tick } from "./time.js";

/** @import { Problem } from "./dom.js" */

const PICKED = ["date", "time", "datetime-local", "month", "week", "color", "range"];
const UNTYPED = ["button", "submit", "reset", "image", "hidden"];
const TOGGLES = ["checkbox", "switch", "radio", "menuitemcheckbox", "menuitemradio"];

/** The field that el stands for: itself, its label's control, or the one field inside it. @param {any} el @returns {any} */
export function control(el) {
  if (el.matches("input,select,textarea,body") || el.isContentEditable || TOGGLES.includes(el.role)) return el;
  const inside = queryDeep(el, "input:not([type=hidden]),select,textarea,[contenteditable]:not([contenteditable=false])");
  return el.control ?? (inside.length === 1 ? inside[0] : el);
}

/** @param {any} el */
export function kindOf(el) {
  if (el.localName === "select") return "select";
  if (el.localName === "textarea") return "text";
  if (el.localName !== "input") return el.isContentEditable || el.editContext ? "editor" : TOGGLES.includes(el.role) ? "toggle" : "none";
  if (el.type === "checkbox" || el.type === "radio") return "toggle";
  return el.type === "file" ? "file" : PICKED.includes(el.type) ? "picked" : UNTYPED.includes(el.type) ? "none" : "text";
}

/** Notes that el's field holds a secret, and gives the field. @param {Element} el */
export function markSecret(el) {
  const field = control(el);
  noteSecret(field, true);
  return field;
}

/** An editor's lines as a person counts them: innerText adds one after each paragraph and each empty line. @param {Element} el @returns {string[]} */
function linesOf(el) {
  const isBlock = (/** @type {Node} */ node) => node instanceof Element && /^(block|list-item|flow-root)/.test(getComputedStyle(node).display);
  const textOf = (/** @type {any} */ node) =>
    node.localName === "br" ? "\n" : node instanceof Text ? node.data.replace(/\s*\n\s*/g, " ") : (node.innerText ?? "");
  const line = (/** @type {string} */ text) => text.replace(/\n$/, "");
  if (![...el.children].some(isBlock)) return [line(textOf(el))];
  const lines = [];
  let inline = "";
  for (const node of [...el.childNodes, null]) {
    if (node instanceof Element && getComputedStyle(node).display === "none") continue;
    if (node && !isBlock(node)) {
      inline += textOf(node);
      continue;
    }
    if (/[^ ]/.test(inline)) lines.push(line(inline));
    if (node instanceof Element) lines.push(...linesOf(node));
    inline = "";
  }
  return lines;
}

/** @param {any} el @returns {{kind: string, secrecy: object, value: unknown, focused: boolean}} */
export function read(el) {
  const kind = kindOf(el);
  let value = kind === "editor" ? linesOf(el).join("\n") : el.value;
  if (kind === "toggle") value = el.localName === "input" ? el.checked : el.ariaChecked === "true";
  if (kind === "file") value = [...el.files].map(({ name, size }) => ({ name, size }));
  if (kind === "select") value = el.multiple ? [...el.selectedOptions].map((o) => o.label) : (el.selectedOptions[0]?.label ?? "");
  return { kind, value, secrecy: secrecy(el), focused: hasFocus(el) };
}

/** @param {any} el */
export function hasFocus(el) {
  const active = el.getRootNode().activeElement;
  return active === el || Boolean(el.isContentEditable && active?.isContentEditable && active.contains(el));
}

/** @param {any} el @returns {Problem | undefined} */
export function untypeable(el) {
  if (!["text", "editor", "picked", "select"].includes(kindOf(el))) return fail("not_editable", `${describe(el)} takes no text`);
  if (el.readOnly || el.ariaReadOnly === "true") return fail("not_editable", "it is read-only");
}

/**
 * Has Chrome fire a text field's change event now, and not at the next action. Only leaving the field does
 * that; the page is not told of it, so that a list of suggestions stays open.
 * @param {any} el
 */
function commit(el) {
  if (kindOf(el) !== "text" || !hasFocus(el)) return;
  const hush = new AbortController();
  const hide = (/** @type {any} */ event) => lineage(el).includes(event.target) && event.stopImmediatePropagation();
  for (const type of ["blur", "focusout", "focus", "focusin"]) addEventListener(type, hide, { capture: true, signal: hush.signal });
  el.blur();
  if (document.activeElement === document.body) el.focus({ preventScroll: true });
  hush.abort();
}

/** @param {Element} el @param {boolean} finished */
export async function readBack(el, finished) {
  if (finished && el.isConnected) commit(control(el));
  await tick();
  return el.isConnected ? read(control(el)) : fail("detached");
}
