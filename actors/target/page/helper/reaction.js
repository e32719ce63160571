// What only the page can tell of an action.
import { describe } from "./dom.js";
import { tick } from "./time.js";

/** The fields that failed validation since the last click began. @type {string[]} */
let invalid = [];
addEventListener(
  "invalid",
  (/** @type {any} */ { target }) => {
    if (invalid.length < 5) invalid.push(`${target.name || describe(target)}: ${target.validationMessage}`);
  },
  { capture: true },
);

/** Gives the fields that have failed validation since it was last called. */
export function takeInvalid() {
  const taken = invalid;
  invalid = [];
  return taken;
}

/** The latest clicks on links with a download attribute, of which Chrome says nothing until the server answers. @type {Event[]} */
let downloads = [];
/** @type {any} */ (window).navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
  if (event.downloadRequest !== null) downloads = [...downloads.slice(-9), event];
});

/** Runs the tasks that are due, and gives a target.Reaction. Each download is reported once. */
export async function reaction() {
  await tick();
  const started = downloads.splice(0).filter((event) => !event.defaultPrevented);
  return { downloadAges: started.map((event) => performance.now() - event.timeStamp) };
}
