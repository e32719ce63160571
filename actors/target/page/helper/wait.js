// Sparing a wait the cost of an outline. What is not plain here is left to the outline, which has the rule for what is there.
import { fold, lineage } from "./dom.js";
import { after } from "./time.js";

/** More than the size up to which the outline takes a box for hidden. */
const SMALL = 4;

/** @param {DOMRect} box */
const isRoomy = (box) => box.width > SMALL && box.height > SMALL;

/** Reports whether nothing about el's place in the top document could hide what it holds. @param {Element} el */
function isInTheOpen(el) {
  if (window !== top || !el.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
  return lineage(el).every((at) => {
    if (at.matches("[aria-hidden], select, textarea")) return false;
    if (at.localName.includes("-") && !at.shadowRoot && at.matches(":defined")) return false; // It may have a closed shadow root.
    const style = getComputedStyle(at);
    const box = at.getBoundingClientRect();
    const isInView = box.right > 0 && box.bottom > 0 && box.left < innerWidth && box.top < innerHeight;
    return (style.overflow === "visible" || isRoomy(box)) && (style.position !== "fixed" || isInView);
  });
}

/** @param {DOMRect} box */
const isOnThePage = (box) => isRoomy(box) && box.right > 0 && box.bottom + scrollY > 0;

/** @param {Element} el */
export const plainlyShows = (el) => isInTheOpen(el) && isOnThePage(el.getBoundingClientRect());

/** Reports whether one text node has the text, and plainly shows it as it is written. @param {string} text */
export function plainlyShowsText(text) {
  const MAX_TRIES = 20;
  const wanted = fold(text);
  const walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  for (let tries = 0; tries < MAX_TRIES && walker.nextNode(); ) {
    const node = /** @type {Text} */ (walker.currentNode);
    if (node.length < wanted.length || !node.parentElement || !fold(node.data).includes(wanted)) continue;
    tries++;
    const holder = node.assignedSlot ?? node.parentElement;
    const style = getComputedStyle(holder);
    const isAsWritten = style.textTransform === "none" && style.contentVisibility !== "hidden" && !holder.closest("[contenteditable], [role=textbox]");
    range.selectNode(node);
    if (isAsWritten && holder.localName !== "details" && isInTheOpen(holder) && isOnThePage(range.getBoundingClientRect())) return true;
  }
  return false;
}

/** Resolves after a time, or as soon as the markup gains or loses the text. @param {string} text @param {number} ms */
export function restUnlessMentioned(text, ms) {
  const mentions = () => fold(document.documentElement?.textContent ?? "").includes(fold(text));
  const before = mentions();
  return new Promise((done) => {
    const finish = () => done(observer.disconnect());
    const observer = new MutationObserver(() => mentions() !== before && finish());
    after(ms, finish);
    observer.observe(document, { subtree: true, childList: true, characterData: true });
  });
}
