// Pacing a wait for text. The outline decides whether the text is there.
import { fold } from "./dom.js";
import { after } from "./time.js";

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
