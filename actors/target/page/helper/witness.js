// Noting that input has come to this document. Chrome drops it without a word while one of its own prompts is up.

import { describe, fail, focused } from "./dom.js";
import { coverAt } from "./hit.js";
import { reaction } from "./reaction.js";

/** Chrome's own count of some kinds of event, which no listener of the page can stop. @param {string} type @returns {number} */
export const countOf = (type) => /** @type {any} */ (performance).eventCounts?.get(type) ?? 0;

/** @type {{types: string[], counted: number, seen: boolean, cover?: string, stop: AbortController} | undefined} */
let expected;

/** @param {string[]} types */
const total = (types) => types.reduce((sum, type) => sum + countOf(type), 0);

/** Whether input may rightly go past this document: to the open list or calendar of a field, or to a plug-in. @param {string[]} types */
function goesElsewhere(types) {
  const focus = focused(null);
  const pluginHasKeys = types.includes("keydown") && focus?.matches("iframe,frame,object,embed");
  return Boolean(document.contentType === "application/pdf" || pluginHasKeys || focus?.matches(":is(select,input):open"));
}

/** Starts looking for the next real event of some kinds. @param {string[]} types @param {Element} [el] What the pointer is to be on. */
export function expectInput(types, el) {
  expected?.stop.abort();
  /** @type {NonNullable<typeof expected>} */
  const mine = { types, counted: total(types), seen: goesElsewhere(types), stop: new AbortController() };
  expected = mine;
  const note = (/** @type {any} */ event) => {
    if (!event.isTrusted) return;
    mine.seen = true;
    mine.stop.abort();
    const cover = el && !event.composedPath().includes(el) && coverAt(el, { x: event.clientX, y: event.clientY });
    if (cover) mine.cover = describe(cover);
  };
  for (const type of types) addEventListener(type, note, { capture: true, passive: true, signal: mine.stop.signal });
}

/** Gives the page's reaction, and whether the expected input has come. */
export async function witnessed() {
  const reacted = await reaction();
  if (!expected) return { ...reacted, seen: true };
  const { types, counted, seen, cover, stop } = expected;
  stop.abort();
  return cover ? fail("covered", cover) : { ...reacted, seen: seen || total(types) > counted };
}
