// Comboboxes and listboxes: finding the list, and what the field shows as chosen. Go decides the steps.
import { focused, fold, lineage, queryDeep } from "./dom.js";
import { kindOf, untypeable } from "./field.js";
import { matchOption, optionsIn, scrollThrough } from "./options.js";
import { fieldBox, isDrawn, layerAround, layersBeside, pollFor, textsIn, watchLayers } from "./widget.js";

/** @import { Option } from "./options.js" */

const LIST_ROLES = "[role=listbox],[role=menu],[role=tree]";
/** How many labels are kept to tell the caller what a list offers. */
const MAX_OFFERED = 30;
/** The size, in pixels, up to which something in a tag may be its remove button. */
const MAX_BUTTON_SIZE = 40;

/** The lists that showed before the present field was begun. @type {Set<Element>} */
let listsBefore = new Set();
/** The option that the last look matched. @type {Element | null} */
let matched = null;

/** The element that has the combobox's states: the field, or one around it. @param {Element} field */
const comboboxOf = (field) =>
  lineage(field)
    .slice(0, 4)
    .find((el) => el.role === "combobox" || el.ariaHasPopup === "listbox");

/** Whether a field's value is chosen from a list. A search box only suggests. @param {any} field */
export function offersChoice(field) {
  if (field.role === "listbox") return true;
  if (!["text", "editor", "none"].includes(kindOf(field))) return false;
  const combobox = comboboxOf(field);
  if (field.readOnly) return Boolean(combobox) || getComputedStyle(field).cursor === "pointer";
  if (kindOf(field) === "none") return Boolean(combobox);
  if (!combobox || field.list || field.localName === "textarea" || combobox.ariaHasPopup === "dialog") return false;
  return !field.closest("search,[role=search]") && (field.type !== "search" || fieldBox(field) !== field);
}

/** @param {Element} field */
export function beginChoice(field) {
  listsBefore = new Set(queryDeep(document, LIST_ROLES).filter(isDrawn));
  watchLayers(field);
}

/** The elements that a field says hold its options. @param {Element} field @returns {Element[]} */
function namedLists(field) {
  const root = /** @type {Document | ShadowRoot} */ (field.getRootNode());
  const owners = [field, comboboxOf(field) ?? field];
  const ids = owners.flatMap((el) => `${el.getAttribute("aria-controls") ?? ""} ${el.getAttribute("aria-owns") ?? ""}`.split(" "));
  return ids.flatMap((id) => root.getElementById(id) ?? []);
}

/** @param {Element} field @returns {string | null} */
const expandedState = (field) => field.ariaExpanded ?? comboboxOf(field)?.ariaExpanded ?? null;

/** What shows a field's options now. @param {Element} field @returns {Element | undefined} */
function listOf(field) {
  if (!field.isConnected) return undefined;
  if (field.role === "listbox") return field;
  const lists = namedLists(field).map((list) => (isDrawn(list) ? list : list.checkVisibility() && layerAround(list, field)));
  const named = lists.find((list) => list && isDrawn(list));
  if (named) return named;
  const appeared = queryDeep(document, LIST_ROLES).findLast((list) => !listsBefore.has(list) && isDrawn(list));
  if (appeared) return layerAround(appeared, field) ?? appeared;
  return layersBeside(field).find((layer) => optionsIn(layer).length);
}

/** Where to type to narrow the list: the field, or a box that its list has focused. @param {Element} field @returns {any} */
export function filterBox(field) {
  const takesText = (/** @type {Element} */ el) => ["text", "editor"].includes(kindOf(el)) && !untypeable(el);
  if (takesText(field)) return field;
  const active = focused(null);
  const list = listOf(field);
  const scopes = [fieldBox(field), list && (layerAround(list, field) ?? list)];
  return active && takesText(active) && scopes.some((scope) => scope?.contains(active)) ? active : null;
}

/** What a field shows as chosen: one text, or one for each tag. @param {any} field @returns {string[]} */
export function shownChoices(field) {
  if (field.role === "listbox") return optionsIn(field).flatMap((option) => (isSelected(option) ? option.label : []));
  const texts = textsIn(fieldBox(field)).map(({ text }) => text);
  if (field.localName === "input" && field.value) texts.push(fold(field.value));
  return [...new Set(texts)];
}

/** @param {Option} option */
const isSelected = ({ el }) => el.ariaSelected === "true" || el.ariaChecked === "true";

/** What Go needs to know of a list, and of the option with that text. @param {Element} field @param {string} text */
export function lookAtList(field, text) {
  const list = listOf(field);
  const options = list ? optionsIn(list) : [];
  const option = matchOption(options, text);
  matched = option?.el ?? null;
  const enabled = options.filter(({ disabled }) => !disabled);
  return {
    drawn: Boolean(list),
    open: Boolean(list) && (expandedState(field) !== "false" || field.role === "listbox"),
    fixed: field.role === "listbox",
    multiple: options.length > 0 && lineage(options[0].el).some((el) => el.ariaMultiSelectable === "true"),
    filters: Boolean(filterBox(field)),
    match: option && { label: option.label, disabled: option.disabled, selected: isSelected(option) },
    offered: enabled.slice(0, MAX_OFFERED).map(({ label }) => label),
    more: enabled.length > MAX_OFFERED,
    selected: options.filter(isSelected).map(({ label }) => label),
    shown: shownChoices(field),
    text: field.localName === "input" ? fold(/** @type {HTMLInputElement} */ (field).value) : "",
  };
}

export const matchedOption = () => matched;

/** Waits up to ms for a field's list to show. @param {Element} field @param {string} text @param {number} ms */
export async function awaitList(field, text, ms) {
  await pollFor(() => listOf(field), ms);
  return lookAtList(field, text);
}

/** Waits up to ms for a field's list to have gone, unless the field says that it stays open. @param {Element} field @param {number} ms */
export async function awaitListGone(field, ms) {
  const staysOpen = () => (field.isConnected && expandedState(field) === "true") || field.role === "listbox";
  await pollFor(() => !staysOpen(), 0);
  if (!staysOpen()) await pollFor(() => !listOf(field), ms);
  return lookAtList(field, "");
}

/** @param {Element} field @param {Element | undefined} list */
function isLoading(field, list) {
  const busy = "[aria-busy=true],[role=progressbar]";
  if ([fieldBox(field), list].some((scope) => scope?.matches(busy) || scope?.querySelector(busy))) return true;
  return list !== undefined && /^(loading|searching)\b.{0,20}$/i.test(fold(list.textContent ?? ""));
}

/** Waits for an option until the list has not changed for quietMs. @param {Element} field @param {string} text @param {number} quietMs @param {number} ms */
export async function awaitOption(field, text, quietMs, ms) {
  let content = "";
  let changedAt = performance.now();
  await pollFor(() => {
    const list = listOf(field);
    if (list && matchOption(optionsIn(list), text)) return true;
    const now = list?.textContent ?? "";
    if (now !== content || isLoading(field, list)) changedAt = performance.now();
    content = now;
    return performance.now() - changedAt >= quietMs;
  }, ms);
  return lookAtList(field, text);
}

/** Scrolls a list in search of an option. @param {Element} field @param {string} text @param {number} ms */
export async function scrollToOption(field, text, ms) {
  const list = listOf(field);
  const seen = new Set();
  const look = (/** @type {Option[]} */ options) => {
    for (const { label, disabled } of options) if (!disabled) seen.add(label);
    return matchOption(options, text);
  };
  const searched = !list || (await scrollThrough(list, field, ms, look));
  const found = lookAtList(field, text);
  if (!seen.size) return found;
  return { ...found, offered: [...seen].slice(0, MAX_OFFERED), more: seen.size > MAX_OFFERED, unfinished: !searched };
}

/** The button that takes a tag out of a field. @param {Element} field @param {string} text */
export function tagRemover(field, text) {
  const widget = fieldBox(field);
  const texts = textsIn(widget);
  const label = texts.find((shown) => shown.text === text)?.el;
  if (!label) return null;
  const isOwn = (/** @type {Element} */ el) =>
    el !== widget && widget.contains(el) && !el.contains(field) && !texts.some((other) => other.el !== label && el.contains(other.el));
  const tag = lineage(label).findLast(isOwn);
  const isButton = (/** @type {Element} */ el) => {
    const box = el.getBoundingClientRect();
    const follows = Boolean(label.compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING);
    const pressable = el.matches("button,[role=button]") || (follows && getComputedStyle(el).cursor === "pointer");
    return pressable && !el.contains(label) && isDrawn(el) && Math.max(box.width, box.height) <= MAX_BUTTON_SIZE;
  };
  return [...(tag?.querySelectorAll("*") ?? [])].find(isButton) ?? null;
}

/** The button that empties a field, which may show only under the pointer. @param {Element} field */
export function clearButton(field) {
  const names = (/** @type {Element} */ el) => `${el.ariaLabel} ${el.getAttribute("title")}`;
  return [...fieldBox(field).querySelectorAll("*")].find((el) => el !== field && /\b(clear|close)\b/i.test(names(el)) && isDrawn(el)) ?? null;
}

/** Waits up to ms for a field to stop showing a text. @param {Element} field @param {string} text @param {number} ms */
export const awaitChoiceGone = (field, text, ms) => pollFor(() => !shownChoices(field).includes(text), ms);
