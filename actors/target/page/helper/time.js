// Waiting for the page.

const scriptless = matchMedia("(scripting: none)");
/** No timer fires in a document that may run no scripts, as in a sandbox. @param {number} ms @param {() => void} run */
export const after = (ms, run) => (scriptless.matches ? AbortSignal.timeout(ms).addEventListener("abort", run) : setTimeout(run, ms));
/** @returns {Promise<void>} */
export const tick = () => new Promise((done) => after(0, done));
/** A frame, or a timer where none is drawn. @returns {Promise<void>} */
export const frame = () =>
  new Promise((done) => {
    requestAnimationFrame(() => done());
    after(50, done);
  });

/** Resolves once the document has been drawn as it is now. */
export const drawn = () => frame().then(frame);

/** Resolves when the document changes, and soon in any case: not every change is a mutation. */
export const changed = () =>
  new Promise((done) => {
    const finish = () => done(observer.disconnect());
    const observer = new MutationObserver(finish);
    after(50, finish);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  });
