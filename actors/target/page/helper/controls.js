// Telling an element from the other controls inside it.
import { boxes, fold, labelsOf, lineage } from "./dom.js";

const ROLES = "button link checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio treeitem combobox textbox searchbox slider spinbutton";
const TAGS = "a[href],area[href],button,input,select,textarea,summary,iframe,embed,object,audio[controls],video[controls]";
const CONTROL = [TAGS, "[onclick]", "[contenteditable]:not([contenteditable=false])", ...ROLES.split(" ").map((role) => `[role~=${role}]`)].join();
const TEXT_FIELD = "textarea,input:is(:not([type]),[type=text],[type=search]),[role=textbox],[role=combobox]";
/** How far above a field its widget may be. */
const WIDGET_DEPTH = 3;
const ICON_SIZE = 48;

/** Whether an element does something of its own when it is clicked. @param {Element} el */
export const isControl = (el) => el.matches(CONTROL) || (el instanceof HTMLLabelElement && el.control !== null);

/** The nearest control at or above an element. @param {Element} el */
export const controlAround = (el) => lineage(el).find(isControl);

/** @param {Element} el */
export const isTiny = (el) => boxes(el).every((box) => box.width <= 2 || box.height <= 2);

/** The widget that is drawn for a text field which only takes the keys, as in drop-downs and code editors. @param {Element} el */
export function widgetOf(el) {
  if (!el.matches(TEXT_FIELD) || !el.checkVisibility() || !el.parentElement) return undefined;
  const clippedAway = el.parentElement.clientHeight === 0 && getComputedStyle(el.parentElement).overflow !== "visible";
  if (!isTiny(el) && !clippedAway && getComputedStyle(el).opacity !== "0") return undefined;
  const widget = lineage(el)
    .slice(1, WIDGET_DEPTH + 1)
    .find((above) => above.clientWidth > 8 && above.clientHeight > 8);
  const fields = widget?.querySelectorAll(TEXT_FIELD) ?? [];
  const holdsOthers = [...fields].some((field) => field !== el && field.ariaHidden !== "true" && !isTiny(field));
  return !widget || widget.matches("html,body,form") || holdsOthers ? undefined : widget;
}

/** The element, and those others on which a click counts as one on it. @param {Element} el */
export function withStandIns(el) {
  const widget = widgetOf(el);
  return [el, ...(widget ? [widget] : []), ...labelsOf(el)];
}

/** A pointer cursor that begins at an element is the usual sign of a listener, which no script can see. @param {Element} el @param {Element} parent */
const looksClickable = (el, parent) => getComputedStyle(el).cursor === "pointer" && getComputedStyle(parent).cursor !== "pointer";

/** Whether hit is a small picture or sign inside el. It may have a listener of its own, as the cross on a tag does. @param {Element} el @param {Element} hit */
export function isIconIn(el, hit) {
  const icon = hit.closest("svg") ?? hit;
  if (icon === el || !el.contains(icon) || el.matches("a[href],button,svg *")) return false;
  const { width, height } = icon.getBoundingClientRect();
  const wordless = icon.localName === "svg" || !/[\p{L}\p{N}]/u.test(icon.textContent ?? "");
  return width <= ICON_SIZE && height <= ICON_SIZE && wordless;
}

/** A node's children as they are drawn. @param {Node} node @returns {Node[]} */
function drawnChildren(node) {
  if (node instanceof HTMLSlotElement && node.assignedNodes().length) return node.assignedNodes();
  return [...((node instanceof Element && node.shadowRoot) || node).childNodes];
}

/** Whether a node shows text, a picture or a control, apart from one element in it. @param {Node} node @param {Element} apart @returns {boolean} */
function showsMore(node, apart) {
  return drawnChildren(node).some((child) => {
    if (child === apart) return false;
    if (child instanceof Text) return child.data.trim() !== "";
    if (!(child instanceof Element) || getComputedStyle(child).display === "none") return false;
    return child.localName === "img" || (isControl(child) && !child.contains(apart)) || showsMore(child, apart);
  });
}

/** Whether a click on inner is what a click on outer means, as with the link that fills a list item. @param {Element} inner @param {Element} outer */
function standsFor(inner, outer) {
  if (outer instanceof HTMLLabelElement && outer.control === inner) return true;
  if (outer.matches("[role=combobox],[role=textbox],[role=searchbox],[role=spinbutton]") && inner.matches("input,textarea")) return true;
  const innerName = fold(inner.ariaLabel ?? inner.textContent ?? "");
  const namedApart = isControl(outer) && outer.ariaLabel && innerName && fold(outer.ariaLabel) !== innerName;
  return !namedApart && !showsMore(outer, inner);
}

/**
 * The control inside outer that would take a click on hit for a purpose of its own, such as a row's Delete button.
 * @param {Element} outer @param {Element} hit @returns {Element | undefined}
 */
export function otherControl(outer, hit) {
  const above = lineage(hit);
  const between = above.slice(0, Math.max(above.indexOf(outer), 0)).reverse();
  let meant = outer;
  for (const [depth, inner] of between.entries()) {
    const ownsItsParts = meant.matches("a[href],button");
    if (!isControl(inner) && (ownsItsParts || !looksClickable(inner, between[depth - 1] ?? outer))) continue;
    if (!standsFor(inner, meant)) return inner;
    meant = inner;
  }
}
