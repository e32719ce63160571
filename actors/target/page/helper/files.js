// Giving files to the page.
import { describe, fail, unusable } from "./dom.js";
import { control, kindOf } from "./field.js";

/** Checks that a field can take files. @param {Element} el @param {number} count */
export function beginUpload(el, count) {
  const field = control(el);
  if (!el.isConnected) return fail("detached");
  if (kindOf(field) === "none") return fail("not_editable", `${describe(field)} is not a form field`);
  if (kindOf(field) !== "file") return fail("value", "it is not a file input");
  return unusable(field) ?? (count > 1 && !field.multiple ? fail("value", "it takes one file") : undefined);
}
