// The live picture, and the person's mouse and keyboard while they hold the tab.
/** @import { Option, Picture, Target } from "./types.js" */
import { PANEL, request } from "./api.js";
import { button, h, keep } from "./dom.js";
import { act, isMine, state, update } from "./store.js";
import { t } from "./words.js";

const BUTTONS = ["left", "middle", "right"];
const NOT_KEYS = ["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock", "Dead", "Process", "Unidentified"];
const LINE_PX = 40;

const canvas = keep(h("canvas", { id: "picture", role: "img" }));
/** Has the focus for the page, since only a field gets pastes and an input method's text. */
const keyboard = keep(h("textarea", { id: "keyboard", autocomplete: "off", autocapitalize: "off", spellcheck: "false" }));

/** What the canvas shows. */
let drawn = { tab: "", width: 1, height: 1 };
/** @type {{tab: string, picture: Picture} | undefined} */
let undrawn;
let drawing = false;

/** Draws a frame, or only the newest if they come faster than they decode. @param {string} tab @param {Picture} picture */
export async function drawPicture(tab, picture) {
  undrawn = { tab, picture };
  if (drawing) return;
  for (drawing = true; undrawn; drawing = Boolean(undrawn)) {
    const next = undrawn;
    undrawn = undefined;
    const image = Object.assign(new Image(), { src: `data:image/jpeg;base64,${next.picture.jpeg}` });
    await image.decode().catch(() => {});
    if (!image.width) continue;
    if (canvas.width !== image.width || canvas.height !== image.height) Object.assign(canvas, { width: image.width, height: image.height });
    canvas.getContext("2d")?.drawImage(image, 0, 0);
    const first = drawn.tab !== next.tab;
    drawn = { tab: next.tab, width: next.picture.width, height: next.picture.height };
    if (first) update();
  }
}

/** @typedef {{type: string} & Record<string, string | number | boolean>} Gesture */

/** @type {{targetId: string, gestures: Gesture[]}[]} */
const unsent = [];
let sending = false;
/** The page's open drop-down list. @type {{tab: string, options: Option[]} | undefined} */
let menu;

/** Sends gestures one request at a time, which keeps their order. @param {Gesture} gesture */
async function perform(gesture) {
  const { tab } = state;
  if (!tab || !isMine(tab)) return;
  if (unsent.at(-1)?.targetId !== tab.id) unsent.push({ targetId: tab.id, gestures: [] });
  const { gestures } = unsent[unsent.length - 1];
  const last = gestures.at(-1);
  if (last?.type === gesture.type && gesture.type === "move") gestures.pop();
  if (last?.type === gesture.type && gesture.type === "wheel") Object.assign(last, { dx: +last.dx + +gesture.dx, dy: +last.dy + +gesture.dy });
  else gestures.push(gesture);
  if (sending) return;
  sending = true;
  try {
    for (let next = unsent.shift(); next; next = unsent.shift()) {
      const { menu: options } = await request("input", { panel: PANEL, ...next });
      if (options || menu) update();
      menu = options && { tab: next.targetId, options };
    }
    if (state.actions.tab?.failure && gesture.type !== "move") update({ actions: { ...state.actions, tab: {} } });
  } catch (error) {
    menu = undefined;
    unsent.length = 0; // What follows a lost gesture could land anywhere.
    if (gesture.type !== "move") act("tab", () => Promise.reject(error));
  }
  sending = false;
}

/** @param {MouseEvent | KeyboardEvent} event */
const modifiersOf = (event) => Number(event.altKey) + 2 * Number(event.ctrlKey) + 4 * Number(event.metaKey) + 8 * Number(event.shiftKey);

/** @param {string} type @param {MouseEvent} event @param {Record<string, string | number>} more */
function point(type, event, more) {
  const box = canvas.getBoundingClientRect();
  const [x, y] = [((event.clientX - box.x) / box.width) * drawn.width, ((event.clientY - box.y) / box.height) * drawn.height];
  if (drawn.tab === state.tab?.id) perform({ type, x, y, modifiers: modifiersOf(event), ...more });
}

/** Listens only while the person holds the tab, and keeps the event from the panel's own browser. @template {keyof HTMLElementEventMap} Name @param {Name} name @param {(event: HTMLElementEventMap[Name]) => void} take */
function capture(name, take) {
  /** @param {HTMLElementEventMap[Name]} event */
  const listener = (event) => {
    if (!isMine(state.tab)) return;
    event.preventDefault();
    take(event);
  };
  canvas.addEventListener(name, listener, { passive: false });
}

canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
capture("contextmenu", () => {});
capture("mousemove", (event) => point("move", event, { button: event.buttons & 1 ? "left" : event.buttons & 2 ? "right" : "none" }));
capture("mouseup", (event) => point("up", event, { button: BUTTONS[event.button] ?? "none", count: event.detail }));
capture("mousedown", (event) => {
  // An input method shows its candidates at the field.
  keyboard.style.cssText = `left: ${Math.min(event.clientX, innerWidth - 200)}px; top: ${event.clientY + 12}px`;
  keyboard.focus({ preventScroll: true });
  point("down", event, { button: BUTTONS[event.button] ?? "none", count: event.detail });
});
capture("wheel", (event) => {
  const unit = [1, LINE_PX, drawn.height][event.deltaMode];
  point("wheel", event, { dx: event.deltaX * unit, dy: event.deltaY * unit });
});

keyboard.addEventListener("keydown", (event) => {
  const { key } = event;
  const isCharacter = [...key].length === 1;
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  const pastes = (isShortcut && (event.code === "KeyV" || key === "v")) || (event.shiftKey && key === "Insert");
  if (event.isComposing || event.keyCode === 229 || NOT_KEYS.includes(key) || pastes) return;
  event.preventDefault();
  if (key === "F6") document.getElementById("hold")?.focus();
  // A character already shows what Shift or AltGr made of it, on the person's own layout.
  else perform({ type: "key", key, modifiers: isCharacter && !isShortcut ? 0 : modifiersOf(event) });
});

function sendComposed() {
  if (keyboard.value) perform({ type: "text", text: keyboard.value });
  keyboard.value = "";
  keyboard.classList.remove("composing");
}
keyboard.addEventListener("compositionstart", () => keyboard.classList.add("composing"));
keyboard.addEventListener("compositionend", sendComposed);
keyboard.addEventListener("input", (event) => event.isComposing || sendComposed());
// A phone's keyboard deletes without naming a key.
keyboard.addEventListener(
  "beforeinput",
  (event) => event.inputType === "deleteContentBackward" && !event.isComposing && perform({ type: "key", key: "Backspace" }),
);

/** The page's alert, confirm or prompt, which is no part of its picture. @param {NonNullable<Target["asking"]>} asking @param {boolean} mine */
function pageDialog(asking, mine) {
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const text = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("answer") ?? "");
    perform({ type: "dialog", accept: true, text });
  };
  const cancel = asking.type !== "alert" && button(t("Cancel"), () => perform({ type: "dialog", accept: false }));
  return h(
    "form",
    { id: "asking", class: "card", onsubmit },
    h("h2", {}, t("The page asks")),
    h("p", {}, asking.message || t("Leave this page?")),
    mine && asking.type === "prompt" && h("input", { name: "answer", value: asking.defaultPrompt, autocomplete: "off", "aria-label": t("Value") }),
    mine
      ? h("div", { class: "row" }, h("button", { type: "submit", class: "primary" }, t("OK")), cancel)
      : h("p", { class: "muted" }, t("Take over to answer.")),
  );
}

/** The page's open drop-down list, which is no part of its picture either. @param {Option[]} options */
function pageMenu(options) {
  /** @param {Event} event */
  const choose = (event) => {
    const { value } = /** @type {HTMLSelectElement} */ (event.currentTarget);
    if (value) perform({ type: "choose", index: Number(value) });
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.key === "Enter") choose(event);
    if (event.key === "Escape") perform({ type: "key", key: "Escape" });
  };
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (event.target instanceof HTMLOptionElement && !event.target.disabled) choose(event);
  };
  return h(
    "div",
    { id: "menu", class: "card" },
    h("h2", { id: "menu-title" }, t("Choose an option")),
    h(
      "select",
      { size: Math.min(8, Math.max(2, options.length)), "aria-labelledby": "menu-title", onclick, onkeydown },
      options.map(({ index, label, selected, disabled }) => h("option", { value: index, selected, disabled }, label)),
    ),
  );
}

/** What has had the focus for the person, while they hold the tab. */
let focused = "";
/** The picture is at its own size, and not fitted to the panel. */
let zoomed = false;

function switchZoom() {
  zoomed = !zoomed;
  update();
}

/** @param {Target} tab */
export function live(tab) {
  const mine = isMine(tab);
  if (!mine || menu?.tab !== tab.id) menu = undefined;
  const wanted = !mine ? "" : tab.asking ? "#asking :is(input, button)" : menu ? "#menu select" : "#keyboard";
  if (wanted && wanted !== focused) queueMicrotask(() => /** @type {HTMLElement | null} */ (document.querySelector(wanted))?.focus({ preventScroll: true }));
  focused = wanted;
  canvas.hidden = drawn.tab !== tab.id;
  canvas.ariaLabel = t("Live picture of the tab");
  keyboard.ariaLabel = t("Keyboard of the tab. F6 leaves it.");
  /** @param {string} type @param {string} sign @param {string} label */
  const step = (type, sign, label) => button(sign, () => perform({ type }), { id: type, class: "quiet", title: t(label), "aria-label": t(label) });
  const closing = {
    text: t("Close this tab? An agent that was using it is told so."),
    label: t("Close tab"),
    proceed: () => state.tab?.id === tab.id && perform({ type: "close" }),
  };
  const note = mine
    ? "You have this tab, and the agent is locked out. What you type is not recorded. F6 leaves the picture."
    : tab.holder
      ? "Someone holds this tab in another panel."
      : "You are watching. Take over to click and type.";
  return h(
    "div",
    { id: "live", "data-mine": mine, "data-zoomed": zoomed },
    h(
      "div",
      { class: "bar" },
      mine && [step("back", "←", "Back"), step("forward", "→", "Forward"), step("reload", "↻", "Reload")],
      h("span", { role: "status" }, t(note)),
      mine && button(t("Close tab"), () => update({ question: closing }), { id: "close-tab", class: "quiet worded" }),
      button(t(zoomed ? "Fit" : "Full size"), switchZoom, { id: "zoom", class: "quiet worded" }),
    ),
    h(
      "div",
      { class: "stage" },
      h("div", { class: "viewport" }, canvas),
      canvas.hidden && h("p", { class: "muted" }, t("Waiting for a picture…")),
      mine && keyboard,
      menu && pageMenu(menu.options),
      tab.asking && pageDialog(tab.asking, mine),
    ),
  );
}
