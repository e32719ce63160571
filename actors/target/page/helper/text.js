// biome-ignore-all lint/performance/useDomNodeTextContent: what matters here is the text that a person sees.
// Text that a wait looks for.
import { fold, roots } from "./dom.js";

/** @param {string} text */
export function hasText(text) {
  const has = (/** @type {any} */ el) => el?.checkVisibility?.() !== false && fold(el?.innerText ?? "").includes(fold(text));
  if (!innerWidth || !document.body?.checkVisibility()) return false;
  return has(document.body) || roots(document).some((root) => root instanceof ShadowRoot && [...root.children].some(has));
}
