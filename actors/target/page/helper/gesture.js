// Watching that a click reaches its element.
import { coverAt, locate } from "./aim.js";
import { describe, fail } from "./dom.js";
import { reaction, takeInvalid } from "./reaction.js";
import { after } from "./time.js";

const GESTURE = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];

/** What became of the last guarded gesture. @type {{seen: boolean, cover?: string, watch: AbortController} | undefined} */
let gesture;

/** Watches the next gesture, and keeps it from the page if el has moved from under it. @param {Element} el */
function guard(el) {
  gesture?.watch.abort();
  /** @type {NonNullable<typeof gesture>} */
  const mine = { seen: false, watch: new AbortController() };
  gesture = mine;
  takeInvalid();
  const check = (/** @type {any} */ event) => {
    if (!event.isTrusted) return;
    if (!mine.seen) {
      const cover = el.isConnected ? coverAt(el, { x: event.clientX, y: event.clientY }) : document.documentElement;
      Object.assign(mine, { seen: true, cover: cover ? describe(cover) : undefined });
    }
    if (!mine.cover) return mine.watch.abort();
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of GESTURE) addEventListener(type, check, { capture: true, signal: mine.watch.signal });
  after(2000, () => mine.watch.abort()); // A gesture that never came must not cost a person their click.
}

/** @param {Element} el @param {{enabled?: boolean, scroll?: boolean, patient?: boolean, guard?: boolean}} wants */
export async function aim(el, wants) {
  const point = await locate(el, wants);
  if ("problem" in point) return point;
  if (wants.guard) guard(el);
  return { ...point, tag: el.localName, id: el.id, classes: el.getAttribute("class") ?? "" };
}

export async function verdict() {
  gesture?.watch.abort();
  const reacted = await reaction();
  return gesture?.cover ? fail("covered", gesture.cover) : { ...reacted, seen: gesture?.seen, invalid: takeInvalid() };
}
