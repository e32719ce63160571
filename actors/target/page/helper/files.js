// Giving files to the page: to an input, or by a drop.
import { controlAround } from "./controls.js";
import { fail, lineage, queryDeep, unusable } from "./dom.js";
import { after, tick } from "./time.js";

/** @import { Problem } from "./dom.js" */

const FILE_INPUT = "input[type=file]";
/** How long Chrome may take to list a folder, in ms. */
const LISTING_LIMIT = 10000;

/** The file input that el stands for: itself, its label's control, or the only one inside it. @param {Element} el */
export function fileInputOf(el) {
  const own = el instanceof HTMLLabelElement ? (el.control ?? el) : el;
  if (own.matches(FILE_INPUT)) return own;
  const inside = queryDeep(el, FILE_INPUT);
  return inside.length === 1 ? inside[0] : null;
}

/** @param {Element} el */
export const checkUsable = (el) => (el.isConnected ? unusable(el) : fail("detached"));

/** Names the document's file inputs, for a caller who has named something else. */
export function fileInputsHint() {
  const named = queryDeep(document, FILE_INPUT).map((input) => {
    if (input.id) return `#${CSS.escape(input.id)}`;
    const name = input.getAttribute("name");
    return name ? `input[name=${JSON.stringify(name)}]` : FILE_INPUT;
  });
  return [...new Set(named)].slice(0, 5).join(", ");
}

/**
 * How an element that stands for no input may take files, in the order to try: by a chooser, by a drop
 * that it welcomes, and by one that only the page as a whole does.
 * @param {Element} el @returns {{ways: string[]} | Problem}
 */
export function waysToGiveFiles(el) {
  if (!el.isConnected) return fail("detached");
  const control = /** @type {any} */ (controlAround(el) ?? el);
  if (control.matches("textarea") || control.isContentEditable) return { ways: ["drop"] };
  // A click would send its form, or leave the page.
  const submits = control.type === "submit" && control.form?.querySelector(FILE_INPUT);
  const leaves = control.matches("a[href]:not([href=''],[href^='#'],[href^='javascript:'])");
  const isField = control.matches("select,input:not([type=button],[type=submit],[type=image],[readonly])");
  if (submits || leaves || isField) return { ways: [] };
  const pressable = control.matches("a,button,input,label,[role=button],[role=link],[role=menuitem]");
  return { ways: pressable ? ["chooser", "drop"] : ["drop", "chooser", "dropOnPage"] };
}

/** @param {Iterable<File>} files */
const listOf = (files) => [...files].map((file) => ({ name: file.webkitRelativePath || file.name, size: file.size }));

/** What the watched input held when it told the page, which may clear it at once. @type {Promise<ReturnType<typeof listOf>>} */
let announced;
/** Ends that watch. @type {() => void} */
let giveUp;

/**
 * Checks that an input can take some files and folders, and watches for them.
 * @param {HTMLInputElement} input @param {number} files @param {number} folders
 */
export function watchFileInput(input, files, folders) {
  if (input.matches(":disabled")) return fail("disabled", "it is disabled");
  if (input.webkitdirectory && (files > 0 || folders > 1)) return fail("value", "it takes one folder");
  if (!input.webkitdirectory && folders > 0) return fail("value", "it takes files, not a folder");
  if (!input.multiple && files > 1) return fail("value", "it takes one file");
  const stop = new AbortController();
  announced = new Promise((done) => {
    giveUp = () => {
      stop.abort();
      done(listOf(input.files ?? []));
    };
  });
  // The first to be told is the window, unless the input is not in the page. The same files again give cancel.
  for (const scope of [window, input]) {
    for (const type of ["input", "cancel"]) {
      scope.addEventListener(type, (event) => event.composedPath().includes(input) && giveUp(), { capture: true, signal: stop.signal });
    }
  }
}

/** Gives what the watched input took. @param {boolean} folder */
export async function takenFiles(folder) {
  after(folder ? LISTING_LIMIT : 0, giveUp);
  const files = await announced;
  await tick();
  return files;
}

/** @type {{stop: AbortController, over?: Event, welcomed?: boolean, drop?: Event, handled?: boolean, files?: ReturnType<typeof listOf>}} */
let dropping = { stop: new AbortController() };

/** Watches a drag of files over el. @param {Element} el */
export function watchDrop(el) {
  const refusal = checkUsable(el);
  if (refusal) return refusal;
  endDropWatch();
  /** @type {typeof dropping} */
  const mine = { stop: new AbortController() };
  dropping = mine;
  const { signal } = mine.stop;
  /** @param {DragEvent} event */
  const noteDrop = (event) => {
    mine.drop = event;
    mine.files = listOf(event.dataTransfer?.files ?? []);
  };
  addEventListener("dragover", (event) => Object.assign(mine, { over: event, welcomed: undefined }), { capture: true, signal });
  addEventListener("drop", noteDrop, { capture: true, signal });
  // Many pages refuse all drops at the top, only to keep Chrome from opening the file. A zone answers further down.
  const top = [document.body, document.documentElement];
  const outermost = top.includes(/** @type {HTMLElement} */ (el)) ? window : lineage(el).findLast((at) => !top.includes(/** @type {HTMLElement} */ (at)));
  outermost?.addEventListener("dragover", (event) => Object.assign(mine, { welcomed: event.defaultPrevented }), { signal });
  /** @param {Event} event */
  const keepPage = (event) => {
    mine.handled = event.defaultPrevented;
    event.preventDefault(); // Or Chrome would open the file.
  };
  addEventListener("drop", keepPage, { signal });
}

/** Who wants the files that are being dragged over el: "zone", the "page" as a whole, or "nobody". @param {Element} el */
export async function dropOffer(el) {
  await tick();
  if (el.matches(":read-write")) return "zone"; // An editor need not ask for a drop.
  if (!dropping.over?.defaultPrevented) return "nobody";
  return dropping.welcomed === false ? "page" : "zone";
}

export const endDropWatch = () => dropping.stop.abort();

/** Ends the watch, and gives the files of the drop if the page handled it. */
export async function droppedFiles() {
  await tick();
  endDropWatch();
  const handled = dropping.handled ?? dropping.drop?.defaultPrevented;
  return handled ? dropping.files : null;
}
