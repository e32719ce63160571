// biome-ignore-all lint/performance/useDomNodeTextContent: what matters here is the text that a person sees.
// The options of a list that a page draws itself.
import { fold, labelsOf, lineage } from "./dom.js";
import { queryComposed } from "./field.js";
import { frame } from "./time.js";
import { isDrawn, pollFor, textsIn } from "./widget.js";

/** @typedef {{el: Element, label: string, aliases: string[], disabled: boolean}} Option */

const OPTION_ROLES = "[role=option],[role=treeitem],[role^=menuitem],[role=row]";
/** How long a list may take to draw the rows that it was scrolled to, or to add some at its end. */
const DRAW_MS = 300;

/** @param {Element} el @returns {Option} */
export function optionOf(el) {
  const named = /** @type {HTMLElement} */ (labelsOf(el)[0] ?? el);
  const text = named.innerText || named.textContent || "";
  const aliases = [text.trim().split("\n")[0], ...["aria-label", "title", "data-value", "value"].map((name) => el.getAttribute(name) ?? "")];
  const disabled = el.matches(":disabled") || Boolean(el.closest("[aria-disabled=true]")) || getComputedStyle(el).cursor === "not-allowed";
  return { el, label: fold(text) || fold(el.ariaLabel ?? ""), aliases: aliases.map(fold).filter(Boolean), disabled };
}

/** @param {Element | null} el */
const looksPressable = (el) => el !== null && ["pointer", "not-allowed"].includes(getComputedStyle(el).cursor);

/** The rows of a list that gives them no role: each is where the hand cursor begins, or an item. @param {Element} list */
function rowsWithoutRole(list) {
  const rows = new Set();
  for (const { el } of textsIn(list)) {
    const inside = lineage(el).filter((at) => at !== list && list.contains(at));
    const row = looksPressable(list) ? el : inside.findLast(looksPressable);
    rows.add(row ?? inside.find((at) => at.localName === "li"));
  }
  rows.delete(undefined);
  return [...rows];
}

/** The options that a list has drawn. Those with no width are twins for screen readers. @param {Element} list @returns {Option[]} */
export function optionsIn(list) {
  const drawn = queryComposed(list, OPTION_ROLES).filter(isDrawn);
  return (drawn.length ? drawn : rowsWithoutRole(list)).map(optionOf).filter((option) => option.label);
}

/** The option with that label, or else with it in another case, or as its first line or value. @param {Option[]} options @param {string} text */
export function matchOption(options, text) {
  const wanted = fold(text);
  const isWanted = (/** @type {string} */ name) => name.toLowerCase() === wanted.toLowerCase();
  const ordered = options.toSorted((a, b) => Number(a.disabled) - Number(b.disabled));
  return ordered.find(({ label }) => label === wanted) ?? ordered.find(({ label }) => isWanted(label)) ?? ordered.find(({ aliases }) => aliases.some(isWanted));
}

/** What scrolls a list's options, if it has more than it shows. @param {Option[]} options @param {Element} field */
function scrollerOf(options, field) {
  const scrolls = (/** @type {Element} */ el) => el.scrollHeight > el.clientHeight + 1 && getComputedStyle(el).overflowY !== "visible";
  const around = options.length ? lineage(options[0].el).slice(1) : [];
  return around.find((el) => (el === field || !el.contains(field)) && el.clientHeight > 0 && scrolls(el));
}

/**
 * Scrolls through a list, which may draw only the rows in view, until look finds what it wants.
 * @param {Element} list @param {Element} field @param {number} ms @param {(options: Option[]) => unknown} look
 * @returns {Promise<boolean>} False if the time ran out first.
 */
export async function scrollThrough(list, field, ms, look) {
  const giveUp = performance.now() + ms;
  let options = optionsIn(list);
  const scroller = scrollerOf(options, field);
  if (!scroller) return true;
  const fillsView = () => {
    options = optionsIn(list);
    const view = scroller.getBoundingClientRect();
    const middle = view.top + view.height / 2;
    return options.length > 0 && options[0].el.getBoundingClientRect().top <= middle && lowestEdge() >= middle;
  };
  const lowestEdge = () => options.at(-1)?.el.getBoundingClientRect().bottom ?? 0;
  for (let top = 0; performance.now() < giveUp; ) {
    scroller.scrollTo({ top, behavior: "instant" });
    await frame();
    await pollFor(fillsView, DRAW_MS);
    if (look(options)) return true;
    const height = scroller.scrollHeight;
    const atEnd = scroller.scrollTop + scroller.clientHeight >= height - 1;
    if (atEnd && !(await pollFor(() => scroller.scrollHeight > height, DRAW_MS))) return true;
    top = scroller.scrollTop + Math.max(lowestEdge() - scroller.getBoundingClientRect().top, scroller.clientHeight / 2);
  }
  return false;
}

/** @param {Element} el */
export const describeOption = (el) => ({ label: optionOf(el).label });
