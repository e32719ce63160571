// biome-ignore-all lint/performance/useDomNodeTextContent: what matters here is the text that a person sees.
// Code editors, and pasting. The events carry their own data, so the clipboard is neither read nor written.
import { fail, lineage } from "./dom.js";
import { control, hasFocus, kindOf, read, untypeable } from "./field.js";
import { drawn } from "./time.js";
import { pollFor } from "./widget.js";

/** How long an editor has to draw what was pasted. It is used up only if that looks as before. */
const PASTE_MS = 500;

/** Whether a field is a code editor, which indents and completes what is typed. @param {Element} field */
export function isCodeEditor(field) {
  const kind = kindOf(field);
  if (kind !== "editor") return kind === "code";
  const style = getComputedStyle(field);
  return style.whiteSpace === "pre" || (style.whiteSpaceCollapse !== "collapse" && /mono|courier|consolas/i.test(style.fontFamily));
}

/** The box in which an editor draws its text. @param {Element} field @returns {HTMLElement} */
export function editorBox(field) {
  const hasRoom = (/** @type {any} */ el) => Math.min(el.offsetWidth, el.offsetHeight) > 8;
  const box = kindOf(field) === "code" ? lineage(field).slice(1).find(hasRoom) : field;
  return /** @type {HTMLElement} */ (box ?? field);
}

/** All the text in an editor's box, once it is drawn. It may have line numbers, and lack lines. @param {Element} el */
export async function drawnCode(el) {
  await drawn();
  return el.isConnected ? editorBox(control(el)).innerText : fail("detached");
}

/** @param {Element} el @param {"copy" | "paste"} type @param {DataTransfer} clipboardData @returns {boolean} Whether the page took it over. */
const sendClipboardEvent = (el, type, clipboardData) =>
  !el.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));

/** Offers the page a paste. Unless the page takes it over, inserting the text is left to Go. @param {Element} el @param {string} text */
export async function offerPaste(el, text) {
  if (!el.isConnected) return fail("detached");
  const data = new DataTransfer();
  data.setData("text/plain", text);
  const field = hasFocus(el) ? el : control(el);
  const box = isCodeEditor(field) ? editorBox(field) : undefined;
  const before = box?.textContent;
  let handled = sendClipboardEvent(field, "paste", data);
  // An editor may apply a paste some time later. One with an EditContext need not cancel it, since Chrome inserts nothing there.
  if (box && (handled || field.editContext)) {
    const changed = await pollFor(() => box.textContent !== before, PASTE_MS);
    handled ||= changed || box.innerText.includes(text);
  }
  return { handled, editable: hasFocus(field) && !untypeable(field) };
}

/** The key with which this system's shortcuts are made. */
export const shortcutKey = () => (/^(Mac|iP)/.test(navigator.platform) ? "Meta" : "Control");

/** Reads an editor in which all is selected. Only what it gives to a copy is sure to be whole. @param {any} field */
export async function copyCode(field) {
  await drawn();
  if (!field.isConnected) return fail("detached");
  const state = read(field);
  const data = new DataTransfer();
  const handled = sendClipboardEvent(field, "copy", data);
  if (handled || data.types.includes("text/plain")) return { ...state, value: data.getData("text/plain"), whole: true };
  // An editor may put the selection in its text area, and leave the copying to the browser.
  if (field.localName === "textarea") return { ...state, value: field.value.slice(field.selectionStart, field.selectionEnd), whole: true };
  return { ...state, value: state.value ?? editorBox(field).innerText };
}
