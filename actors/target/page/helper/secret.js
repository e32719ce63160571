// What tells whether a field holds a secret. Go judges it.
import { lineage } from "./dom.js";

/**
 * Fields that were seen with the type password, and the name that each then had: a framework may reuse one for another question.
 * @type {WeakMap<object, string>}
 */
const passwords = new WeakMap();
/** The password field that each parent held, since "show password" may swap it for a new element. @type {WeakMap<object, Element>} */
const passwordIn = new WeakMap();
/** Fields that the node has given a short secret. @type {WeakSet<Element>} */
const given = new WeakSet();

/** @param {Element} el */
const identity = (el) => `${el.getAttribute("name")} ${el.id}`;

/** A page shows a password in answer to a press, so the fields are noted just before each. @param {Event} event */
function notePasswords(event) {
  for (const root of event.composedPath()) {
    if (!(root instanceof Document || root instanceof ShadowRoot)) continue;
    for (const field of root.querySelectorAll("[type=password]")) {
      passwords.set(field, identity(field));
      if (field.parentNode) passwordIn.set(field.parentNode, field);
    }
  }
}
addEventListener("pointerdown", notePasswords, { capture: true, passive: true });
addEventListener("click", (event) => event.detail || notePasswords(event), { capture: true, passive: true }); // By a key, or a script.

/** @param {Element} el */
function wasPassword(el) {
  const former = el.parentNode && passwordIn.get(el.parentNode);
  if (former && !former.isConnected && passwords.get(former) === identity(el)) return true;
  // A component carries the type on its host.
  return lineage(el).some((/** @type {any} */ at) => passwords.has(at) && passwords.get(at) === identity(at));
}

/** @param {Element} el @param {boolean} holds */
export function noteSecret(el, holds) {
  if (holds) given.add(el);
  else given.delete(el);
}

/** The facts of a mask.Field. @param {any} el */
export function secrecy(el) {
  const keyword = (/** @type {string} */ name) => el.getAttribute(name)?.toLowerCase() ?? "";
  const labels = [...(el.labels ?? []), ...(el.ariaLabelledByElements ?? [])].map((label) => label.textContent);
  const names = [...["name", "id", "aria-label", "placeholder"].map((name) => el.getAttribute(name)), ...labels];
  return {
    type: el.localName === "input" ? el.type : "",
    autocomplete: keyword("autocomplete"),
    suggests: el.role === "combobox" || Boolean(el.list) || !["", "none"].includes(keyword("aria-autocomplete")),
    concealed: !["", "none"].includes(getComputedStyle(el).getPropertyValue("-webkit-text-security")),
    marked: given.has(el) || wasPassword(el),
    names: names.filter(Boolean).map((name) => name.slice(0, 200)),
  };
}
