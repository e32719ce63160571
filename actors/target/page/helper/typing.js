// Getting a field ready for keys.
import { describe, fail, unusable } from "./dom.js";
import { control, hasFocus, kindOf, read, untypeable } from "./field.js";

/** @param {Element} el */
export function focus(el) {
  if (!el.isConnected) return fail("detached");
  const field = control(el);
  field.focus();
  return unusable(field) ?? (hasFocus(field) ? {} : fail("not_editable", `${describe(field)} cannot take the focus`));
}

/** Checks that a field takes text, and gives its state. @param {Element} el @param {boolean} toEnd Moves the caret, if the field has one of its own. */
export function beforeTyping(el, toEnd) {
  if (!el.isConnected) return fail("detached");
  const field = control(el);
  if (toEnd && hasFocus(field) && kindOf(field) !== "code") getSelection()?.modify("move", "forward", "documentboundary");
  return unusable(field) ?? untypeable(field) ?? read(field);
}
