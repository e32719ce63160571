// biome-ignore-all lint/performance/useDomNodeTextContent: what matters here is the text that a person sees.
// Telling what kind of field an element is, and reading it.
import { describe, fail, lineage, queryDeep } from "./dom.js";
import { noteSecret, secrecy } from "./secret.js";
import { tick } from "./time.js";

/** @import { Problem } from "./dom.js" */
/** @typedef {{kind: string, value: unknown, secrecy: object, focused: boolean}} FieldState */

const PICKED_TYPES = ["date", "time", "datetime-local", "month", "week", "color", "range"];
const BUTTON_TYPES = ["button", "submit", "reset", "image", "hidden"];
const TOGGLE_ROLES = ["checkbox", "switch", "radio", "menuitemcheckbox", "menuitemradio"];
const FIELDS = [
  "input:not([type=hidden]),select,textarea,[contenteditable]:not([contenteditable=false]),[aria-haspopup=listbox]",
  ...["combobox", "listbox", "textbox", "slider", "spinbutton", ...TOGGLE_ROLES].map((role) => `[role=${role}]`),
].join();
/** The height up to which a text area may be only the caret of a code editor. */
const CARET_HEIGHT = 30;

/** A widget may keep a native field that nobody sees, to send its value with the form. @param {Element} el */
const isShadowCopy = (el) => el.ariaHidden === "true" && el.matches("input,select,textarea") && !el.matches("[type=file]");

/** What matches a selector in scope, in its shadow roots, and in what is slotted into it. @param {Element} scope @param {string} selector */
export function queryComposed(scope, selector) {
  const slotted = [...scope.querySelectorAll("slot")].flatMap((slot) => slot.assignedElements({ flatten: true }));
  const inside = [scope, ...slotted].flatMap((el) => queryDeep(el, selector));
  return [...new Set([...slotted.filter((el) => el.matches(selector)), ...inside])];
}

/** The fields inside scope, without the parts of one that is made of several. @param {Element} scope @returns {any[]} */
export function fieldsIn(scope) {
  const all = queryComposed(scope, FIELDS).filter((el) => !isShadowCopy(el));
  const visible = all.filter((el) => el.checkVisibility());
  const fields = visible.length ? visible : all;
  const members = new Set(fields);
  return fields.filter((el) => !members.has(/** @type {Element} */ (el.parentElement?.closest(FIELDS))));
}

/** The widget that a person uses in place of a hidden native field. @param {Element} el */
function widgetFor(el) {
  const around = el.parentElement;
  if (!around) return el;
  const fields = fieldsIn(around);
  if (fields.length === 1) return fields[0];
  if (fields.length && fields.every((field) => field.role === "spinbutton")) return around;
  const neighbours = [el.previousElementSibling, el.nextElementSibling];
  return fields.find((field) => neighbours.some((neighbour) => neighbour?.contains(field))) ?? el;
}

/** The field that el stands for: itself, what its label names, or the one field inside it. @param {any} el @returns {any} */
export function control(el) {
  if (isShadowCopy(el)) return widgetFor(el);
  if (el.matches("input,select,textarea,body") || el.isContentEditable || el.editContext) return el;
  if (el.matches("fieldset > legend") && !fieldsIn(el).length) return control(el.parentElement);
  if (el.localName === "label") {
    const named = el.control ?? el.getRootNode().getElementById(el.htmlFor);
    if (named && named.localName !== "label") return control(named);
  }
  if (el.matches(FIELDS) && !["combobox", "textbox", "spinbutton"].includes(el.role)) return el;
  const inside = fieldsIn(el).filter((field) => !el.matches(FIELDS) || field.role !== "listbox");
  if (inside.length === 1) return control(inside[0]);
  const named = inside.length || el.matches(`${FIELDS},[role=gridcell],[aria-pressed]`) ? undefined : namedBy(el);
  return named ? control(named) : el;
}

/** The one field or group of fields that el, or the label around it, names by aria-labelledby. @param {Element} el */
function namedBy(el) {
  for (const label of lineage(el).slice(0, 3)) {
    if (!label.id || fieldsIn(label).length) continue;
    const root = /** @type {Document | ShadowRoot} */ (label.getRootNode());
    const all = [...root.querySelectorAll(`[aria-labelledby~="${CSS.escape(label.id)}"]`)];
    const named = all.filter((other) => other.matches(`${FIELDS},[role=group],[role=radiogroup]`) && other.checkVisibility());
    const outermost = named.filter((other) => !named.some((above) => above !== other && above.contains(other)));
    if (outermost.length === 1 && (outermost[0].matches(FIELDS) || fieldsIn(outermost[0]).length)) return outermost[0];
  }
}

/** Whether el only takes the keys for a code editor, which draws the text elsewhere. @param {any} el */
function takesKeysForEditor(el) {
  if (el.editContext) return !el.isContentEditable;
  if (el.localName !== "textarea" || el.offsetHeight > CARET_HEIGHT) return false;
  if (!["absolute", "fixed"].includes(getComputedStyle(el).position)) return false;
  return el.offsetWidth <= CARET_HEIGHT || el.parentElement?.offsetHeight === 0 || el.wrap === "off";
}

/** @param {any} el @returns {"select" | "text" | "editor" | "code" | "toggle" | "file" | "picked" | "none"} */
export function kindOf(el) {
  if (el.localName === "select") return "select";
  if (takesKeysForEditor(el)) return "code";
  if (el.localName === "textarea") return "text";
  if (el.localName === "input") {
    if (el.type === "checkbox" || el.type === "radio") return "toggle";
    if (el.type === "file") return "file";
    if (PICKED_TYPES.includes(el.type)) return "picked";
    return BUTTON_TYPES.includes(el.type) ? "none" : "text";
  }
  if (el.isContentEditable) return "editor";
  return TOGGLE_ROLES.includes(el.role) || el.ariaPressed ? "toggle" : "none";
}

/** Notes that el's field holds a secret, and gives the field. @param {Element} el */
export function markSecret(el) {
  const field = control(el);
  noteSecret(field, true);
  return field;
}

/** @param {Node} node */
const isBlock = (node) => node instanceof Element && /^(block|list-item|flow-root)/.test(getComputedStyle(node).display);

/** @param {any} node @returns {string} */
function inlineText(node) {
  if (node.localName === "br") return "\n";
  return node instanceof Text ? node.data.replace(/\s*\n\s*/g, " ") : (node.innerText ?? "");
}

/** An editor's lines as a person counts them: innerText adds one after each paragraph and each empty line. @param {Element} el @returns {string[]} */
function linesOf(el) {
  const withoutEnd = (/** @type {string} */ text) => text.replace(/\n$/, "");
  if (![...el.children].some(isBlock)) return [withoutEnd(inlineText(el))];
  const lines = [];
  let inline = "";
  for (const node of [...el.childNodes, null]) {
    if (node instanceof Element && getComputedStyle(node).display === "none") continue;
    if (node && !isBlock(node)) {
      inline += inlineText(node);
      continue;
    }
    if (/[^ ]/.test(inline)) lines.push(withoutEnd(inline));
    if (node instanceof Element) lines.push(...linesOf(node));
    inline = "";
  }
  return lines;
}

/** @param {any} el @returns {boolean | "mixed"} */
export function toggleState(el) {
  // A switch that is built on a checkbox may cancel the click, and keep its state only in the attribute.
  const isDrawnSwitch = el.role === "switch" && el.ariaChecked !== null;
  if (el.localName === "input" && !isDrawnSwitch) return el.indeterminate ? "mixed" : el.checked;
  const state = el.ariaChecked ?? el.ariaPressed;
  return state === "mixed" ? state : state === "true";
}

/** @param {any} el @param {string} kind */
function heldBy(el, kind) {
  switch (kind) {
    case "editor":
      return linesOf(el).join("\n");
    case "code":
      return undefined; // Its own value is at most a scrap of the text.
    case "toggle":
      return toggleState(el);
    case "file":
      return [...el.files].map(({ name, size }) => ({ name, size }));
    case "select":
      return el.multiple ? [...el.selectedOptions].map((option) => option.label) : (el.selectedOptions[0]?.label ?? "");
    default:
      return el.value;
  }
}

/** @param {any} el @returns {FieldState} */
export function read(el) {
  const kind = kindOf(el);
  return { kind, value: heldBy(el, kind), secrecy: secrecy(el), focused: hasFocus(el) };
}

/** @param {any} el */
export function hasFocus(el) {
  const active = el.getRootNode().activeElement;
  return active === el || Boolean(el.isContentEditable && active?.isContentEditable && active.contains(el));
}

/** @param {any} el @returns {Problem | undefined} */
export function untypeable(el) {
  if (!["text", "editor", "code", "picked", "select"].includes(kindOf(el))) return fail("not_editable", `${describe(el)} takes no text`);
  if (el.readOnly || el.ariaReadOnly === "true") return fail("not_editable", "it is read-only");
}

/** Runs move, and keeps from the page that the focus has left or entered el. @param {Element} el @param {() => void} move */
export function hidingFocusEvents(el, move) {
  const hiding = new AbortController();
  const hide = (/** @type {any} */ event) => {
    if (lineage(el).includes(event.target)) event.stopImmediatePropagation();
  };
  for (const type of ["blur", "focusout", "focus", "focusin"]) addEventListener(type, hide, { capture: true, signal: hiding.signal });
  move();
  hiding.abort();
}

/**
 * Has Chrome fire a text field's change event now, and not at the next action. Only leaving the field does
 * that; the page is not told of it, so that a list of suggestions stays open.
 * @param {any} el
 */
export function commitText(el) {
  if (kindOf(el) !== "text" || !hasFocus(el)) return;
  hidingFocusEvents(el, () => {
    el.blur();
    if (document.activeElement === document.body) el.focus({ preventScroll: true });
  });
}

/** @param {Element} el @param {boolean} finished */
export async function readBack(el, finished) {
  if (finished && el.isConnected) commitText(control(el));
  await tick();
  return el.isConnected ? read(control(el)) : fail("detached");
}
