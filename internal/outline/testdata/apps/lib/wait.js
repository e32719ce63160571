const frame = () => new Promise(requestAnimationFrame);

/** Resolves with the visible match of selector, once there is one and the DOM has been still for a few frames. */
export async function shown(selector) {
  const find = () => [...document.querySelectorAll(selector)].find((element) => element.checkVisibility());
  let still = 0;
  const observer = new MutationObserver(() => {
    still = 0;
  });
  observer.observe(document, { subtree: true, childList: true, attributes: true });
  const deadline = Date.now() + 5000;
  while (!find() || still++ < 4) {
    if (Date.now() > deadline) throw new Error(`${selector} ${find() ? "never came to rest" : "never showed"}`);
    await frame();
  }
  observer.disconnect();
  return find();
}

/** A stage that clicks one element and waits for another. */
export const click = (selector, result) => async () => {
  (await shown(selector)).click();
  await shown(result);
};
