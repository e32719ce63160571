// What only the page can tell of an action.
import { describe } from "./dom.js";
import { tick } from "./time.js";

const MAX_INVALID = 5;
const MAX_DOWNLOADS = 10;

/** The fields that have failed validation since the pointer was last aimed. It is null once they have been reported. @type {string[] | null} */
let invalid = null;
addEventListener(
  "invalid",
  (/** @type {any} */ { target }) => {
    if (invalid && invalid.length < MAX_INVALID) invalid.push(`${target.name || describe(target)}: ${target.validationMessage}`);
  },
  { capture: true },
);

export function forgetInvalid() {
  invalid = [];
}

/** The latest clicks on links with a download attribute, of which Chrome says nothing until the server answers. @type {Event[]} */
let downloads = [];
/** @type {any} */ (window).navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
  if (event.downloadRequest !== null) downloads = [...downloads, event].slice(-MAX_DOWNLOADS);
});

/** Runs the tasks that are due, and gives a target.Reaction. Each thing is reported once. */
export async function reaction() {
  await tick();
  const started = downloads.splice(0).filter((event) => !event.defaultPrevented);
  const reacted = { invalid, downloadAges: started.map((event) => performance.now() - event.timeStamp) };
  invalid = null;
  return reacted;
}
