// biome-ignore-all lint/performance/useDomNodeTextContent: what matters here is the text that a person sees.
// Beginning to fill a field, and reading it back. The fields of one fill are kept by their numbers until the next begins.
import { locate } from "./aim.js";
import { rangeEnd } from "./calendar.js";
import { beginChoice, offersChoice, shownChoices } from "./choice.js";
import { editorBox, isCodeEditor } from "./code.js";
import { describe, fail, fold, labelsOf, lineage, unusable } from "./dom.js";
import { commitText, control, kindOf, read, untypeable } from "./field.js";
import { chooseNatively, misfit, setNatively } from "./native.js";
import { optionOf } from "./options.js";
import { boxRow, checkedRadio, describeSegments, radioNamed, radiosIn, segmentsIn } from "./parts.js";
import { noteSecret, secrecy } from "./secret.js";
import { after, frame, tick } from "./time.js";
import { fieldBox, isDrawn, pollFor, stopWatchingLayers, watchLayers } from "./widget.js";

/** @import { Problem } from "./dom.js" */
/**
 * @typedef {object} Request
 * @property {number} fill Tells one fill from the next.
 * @property {number} number The field's place in the fill.
 * @property {string[]} values
 * @property {boolean} dated The values look like dates or times.
 * @property {boolean} secret The value is a saved secret, which is not looked for among suggestions.
 * @property {string} [name] If set, the field must still have this name.
 */

/** How long a page that has set a timer is given to put a select or a date back. */
const LATE_REACTION_MS = 100;

let currentFill = 0;
/** @type {Map<number, {field: any, kind: string, timersSet?: boolean}>} */
const fields = new Map();

/** How a field is filled. It tells more kinds apart than kindOf. @param {any} field @param {Request} request */
function fillKind(field, { values, dated, secret }) {
  const kind = kindOf(field);
  const isTypedSecret = kind === "text" && !field.readOnly && (secret || field.type === "password");
  if (!isTypedSecret && offersChoice(field)) return "choice";
  if (isCodeEditor(field)) return "code";
  if (kind === "text") {
    if (values[0]?.length > 1 && boxRow(field).length) return "boxes";
    return field.localName === "input" && (dated || field.ariaHasPopup === "dialog") ? "date" : kind;
  }
  if (kind !== "none") return kind;
  if (field.role === "slider" || field.role === "spinbutton") return "stepper";
  if (segmentsIn(field).length) return "segments";
  if (boxRow(field).length) return "boxes";
  if (radiosIn(field).length) return "radios";
  return field.role === "gridcell" ? "cell" : kind;
}

/** @param {any} field @param {string} kind */
function readAs(field, kind) {
  const state = { ...read(field), kind };
  switch (kind) {
    case "choice":
      return { ...state, value: undefined, shown: shownChoices(field) };
    case "code":
      return { ...state, value: undefined, drawn: editorBox(field).textContent };
    case "stepper":
      return { ...state, value: field.ariaValueNow ?? "", min: field.ariaValueMin, max: field.ariaValueMax };
    case "segments":
      return { ...state, value: fold(field.innerText).replace(/\p{Cf}/gu, ""), segments: describeSegments(field) };
    case "boxes": {
      const row = boxRow(field);
      return { ...state, value: row.map((box) => box.value).join(""), boxes: row.length, secrecy: secrecy(row[0] ?? field) };
    }
    case "date":
      return { ...state, lacksEnd: rangeEnd(field)?.value === "" };
    case "radios":
      return { ...state, value: checkedRadio(field) };
    case "cell":
      return { ...state, value: fold(field.innerText) };
    case "toggle":
      return { ...state, radio: /radio/.test(`${field.type} ${field.role}`) };
    default:
      return state;
  }
}

/** @param {any} field @param {string} name */
function hasName(field, name) {
  const labels = [...labelsOf(field), ...(field.ariaLabelledByElements ?? [])].map((label) => label.textContent);
  const bare = (/** @type {string} */ text) => fold(text).replace(/^[\s*]+|[\s*:]+$/g, "");
  return [field.ariaLabel, field.placeholder, ...labels].some((text) => text && bare(text) === bare(name));
}

/** Why a person could not set a field now. @param {any} field @param {string} kind @returns {Promise<Problem | undefined>} */
async function obstacle(field, kind) {
  if (kind === "toggle" || kind === "radios") return; // The click finds out.
  let face = field;
  if (kind === "choice") face = fieldBox(field);
  if (kind === "code") face = editorBox(field);
  let place = await locate(face, { enabled: true });
  // A slider may keep its native field out of sight, inside the handle that it draws.
  if ("problem" in place && field.type === "range" && field.checkVisibility()) {
    const handle = lineage(field)
      .slice(1, 3)
      .find((el) => el.clientWidth > 1 && el !== document.body);
    if (handle) place = await locate(handle, { enabled: true });
  }
  if ("problem" in place) return place;
  if (kind === "choice") return unusable(field); // Read-only there means that it is not typed into.
  if (field.ariaReadOnly === "true") return fail("not_editable", "it is read-only");
  return unusable(field) ?? (kindOf(field) === "none" ? undefined : untypeable(field));
}

/** Text that is put in at once comes with these, as from a phone's keyboard. Some pages listen for nothing else. @param {Element} field @param {string} type */
const sendKeyEvent = (field, type) => field.dispatchEvent(new KeyboardEvent(type, { key: "Unidentified", bubbles: true, composed: true }));

/** Focuses a field and selects its text, for Go to replace. @param {any} field */
export async function selectText(field) {
  field.focus();
  if (kindOf(field) === "editor") {
    getSelection()?.selectAllChildren(field);
    await frame(); // An editor learns of the selection from an event.
  } else {
    field.select();
  }
  return read(field);
}

/** Timer ids count up across worlds, so two of them tell whether the page has set one in between. */
const nextTimerId = () => Number(after(0, () => {}));

/** Sets a select or a picked value, and gives what it should then hold. @param {any} field @param {string} kind @param {string[]} values */
function setAtOnce(field, kind, values) {
  if (kind === "select") return chooseNatively(field, values);
  let value = "";
  setNatively(field, () => {
    field.value = values[0];
    value = field.value;
  });
  return { value };
}

/** @param {Element} group @param {string} text */
function checkRadios(group, text) {
  if (radioNamed(group, text)) return;
  const offered = radiosIn(group).map((radio) => optionOf(radio).label);
  return fail("option", `it offers no ${JSON.stringify(text)}, but ${JSON.stringify(offered)}`);
}

/**
 * Checks that a field can take the values, and gives its state. A select or a picked value is set here, and its
 * state has what it should hold. Text is left selected for Go to replace, and the other kinds are left to Go.
 * @param {Element} el @param {Request} request
 */
export async function beginFill(el, request) {
  const { values, name } = request;
  const field = control(el);
  if (!el.isConnected || (name && !(isDrawn(field) && hasName(field, name)))) return fail("detached");
  const kind = fillKind(field, request);
  if (kind === "none") return fail("not_editable", `${describe(field)} is not a form field`);
  if (kind === "file") return fail("value", "it takes files, not a value");
  const takesList = ["select", "choice", "cell"].includes(kind) || (kind === "date" && values.length === 2 && rangeEnd(field));
  if (!takesList && values.length !== 1) return fail("value", "it takes one value, not a list");
  let problem = await obstacle(field, kind);
  if (["text", "date", "picked"].includes(kind)) problem ??= misfit(field, values[0]);
  if (kind === "radios") problem ??= checkRadios(field, values[0]);
  if (problem) return problem;

  noteSecret(field, false);
  const kept = keep(field, kind, request);
  stopWatchingLayers();
  if (kind === "choice") beginChoice(field);
  if (kind === "date") watchLayers(field);
  if (kind === "select" || kind === "picked") {
    const timerId = nextTimerId();
    const wanted = setAtOnce(field, kind, values);
    kept.timersSet = nextTimerId() > timerId + 1;
    return "problem" in wanted ? wanted : { ...read(field), ...wanted };
  }
  if (["text", "date", "editor"].includes(kind)) await selectText(field);
  if (kind === "text" || kind === "date") sendKeyEvent(field, "keydown");
  return readAs(field, kind);
}

/** @param {any} field @param {string} kind @param {{fill: number, number: number}} request */
function keep(field, kind, { fill, number }) {
  if (fill !== currentFill) fields.clear();
  currentFill = fill;
  const kept = { field, kind, timersSet: false };
  fields.set(number, kept);
  return kept;
}

/** @param {number} number */
export const filledField = (number) => fields.get(number)?.field ?? null;

/**
 * Ends the input into a field, and reads it once the page has run what was due. That
 * wait costs a frame, so it is left to the last field if this one already holds the text given as enough.
 * @param {number} number @param {string | null} enough
 */
export async function finishFill(number, enough) {
  const kept = fields.get(number);
  if (!kept) return fail("detached");
  const { field, kind } = kept;
  if (kind === "text" || kind === "date") {
    sendKeyEvent(field, "keyup");
    commitText(field);
  }
  stopWatchingLayers();
  if (kind !== "text" || field.value !== enough) await tick();
  if (kept.timersSet) {
    const held = field.value;
    await pollFor(() => field.value !== held, LATE_REACTION_MS);
  }
  return field.isConnected ? readAs(field, kind) : fail("detached");
}

/** Reads fields as they are now. One that has left the page gives null, and one that was filled again the later number. @param {number[]} numbers */
export async function readFilled(numbers) {
  await tick();
  const last = new Map(numbers.map((number) => [filledField(number), number]));
  return numbers.map((number) => {
    const kept = fields.get(number);
    if (!kept?.field.isConnected) return null;
    return last.get(kept.field) === number ? readAs(kept.field, kept.kind) : { refilled: true };
  });
}

/** Reads the field that has taken the place of one that was filled. @param {Element} el @param {string} kind */
export const readSuccessor = (el, kind) => readAs(control(el), kind);

/** Reads a slider or a spin button once it has moved, or has had ms to. @param {Element} field @param {string} from @param {number} ms */
export async function awaitStep(field, from, ms) {
  await tick();
  await pollFor(() => field.ariaValueNow !== from, ms);
  return readAs(field, "stepper");
}
