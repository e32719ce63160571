// Getting a field ready for keys.
import { describe, fail, unusable } from "./dom.js";
import { control, hasFocus, read, untypeable } from "./field.js";

/** @param {Element} el */
export function focus(el) {
  const field = control(el);
  if (!el.isConnected) return fail("detached");
  field.focus();
  return unusable(field) ?? (hasFocus(field) ? {} : fail("not_editable", `${describe(field)} cannot take the focus`));
}

/** @param {Element} el @param {boolean} toEnd */
export function beforeTyping(el, toEnd) {
  const field = control(el);
  if (!el.isConnected) return fail("detached");
  if (toEnd && hasFocus(field)) getSelection()?.modify("move", "forward", "documentboundary");
  return unusable(field) ?? untypeable(field) ?? read(field);
}
