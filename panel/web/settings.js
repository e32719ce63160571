// The settings forms. The node validates and saves; a secret goes there and never comes back.
/** @import { Overview, Settings } from "./types.js" */
/** @import { Child, Props } from "./dom.js" */
import { request } from "./api.js";
import { button, empty, h } from "./dom.js";
import { outcome } from "./sidebar.js";
import { act, state, update } from "./store.js";
import { t } from "./words.js";

/** What the person has changed in the connection form and not saved yet. @type {Partial<Settings>} */
let draft = {};

/** @param {Overview} node */
export function settings({ settings: saved, guest, routes, nodes }) {
  if (guest) return h("main", { id: "settings" }, empty(t("This node is a farm’s client"), t("Settings are made on the hub and on each worker.")));
  const note = nodes && h("p", { class: "muted" }, t("These settings are the hub’s alone. A worker has its own, in its own panel."));
  return h("main", { id: "settings" }, note, !routes && connection(saved), keys(saved), secrets(saved));
}

/** @param {string} label @param {Props} props @param {Child} [note] */
const field = (label, props, note) =>
  h("label", { class: "field" }, h("span", {}, label, note), h("input", { autocomplete: "off", spellcheck: "false", ...props }));

/** @param {string} part @param {string} title @param {string} about @param {(form: HTMLFormElement) => Promise<unknown>} save @param {...(Child | Child[])} children */
function form(part, title, about, save, ...children) {
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    act(part, () => save(/** @type {HTMLFormElement} */ (event.target)));
  };
  return h("form", { id: part, class: "card", onsubmit }, h("h2", {}, title), h("p", { class: "muted" }, about), ...children, outcome(part));
}

/** @param {string} part @param {string} label */
const submit = (part, label, disabled = false) =>
  h(
    "div",
    { class: "row", key: "submit" },
    h("button", { type: "submit", class: "primary", disabled: disabled || state.actions[part]?.busy }, label),
    h("span", { class: "saved", role: "status" }, state.actions[part]?.done && t("Saved")),
  );

/** @param {number} value @param {number} most */
const isCount = (value, most) => Number.isInteger(value) && value >= 1 && value <= most;

/** @param {Settings} saved */
function connection(saved) {
  const now = { ...saved, ...draft };
  const attached = now.source === "attached";
  /** @param {keyof Settings} name @param {"value" | "valueAsNumber" | "checked"} property @returns {Props} */
  const bind = (name, property) => ({
    name,
    oninput: (/** @type {Event} */ event) => {
      draft = { ...draft, [name]: /** @type {HTMLInputElement} */ (event.target)[property] };
      update();
    },
  });
  /** @param {string} value @param {string} label @param {string} about */
  const source = (value, label, about) =>
    h(
      "label",
      { class: "choice" },
      h("input", { type: "radio", value, checked: now.source === value, ...bind("source", "value") }),
      h("span", {}, t(label), h("span", { class: "muted" }, t(about))),
    );
  const save = async () => {
    const { source, host, port, autoReconnect, reconnectDelaySeconds } = { ...saved, ...draft };
    const where = source === "attached" ? { host, port } : { mode: source, host: null, port: null };
    // A cdp-url may say more than a host and a port, so it stays unless the address was edited.
    const moved = "source" in draft || "host" in draft || "port" in draft;
    await request("save", { ...(moved && { ...where, "cdp-url": null }), "auto-reconnect": autoReconnect, "reconnect-delay-seconds": reconnectDelaySeconds });
    Object.assign(saved, draft);
    draft = {};
  };
  const faults = { host: attached && !now.host.trim(), port: attached && !isCount(now.port, 65535), delay: !isCount(now.reconnectDelaySeconds, 600) };
  const range = (/** @type {string} */ text) => h("span", { class: "muted" }, text);
  return form(
    "link",
    t("Connection"),
    t("A change counts from the next time that the node connects."),
    save,
    source("dedicated", "The node’s own Chrome", "Started on first need, with a profile of its own."),
    source("system", "My Chrome", "The one that you use, with your logins. Chrome asks you to allow it."),
    source("attached", "Chrome at an address", "One that was started with --remote-debugging-port."),
    h(
      "div",
      { class: "fields" },
      field(t("Host"), { value: saved.host, disabled: !attached, "aria-invalid": faults.host, ...bind("host", "value") }),
      field(
        t("Port"),
        { type: "number", value: saved.port, disabled: !attached, "aria-invalid": faults.port, ...bind("port", "valueAsNumber") },
        range("1–65535"),
      ),
      field(
        t("Retry delay, seconds"),
        { type: "number", value: saved.reconnectDelaySeconds, "aria-invalid": faults.delay, ...bind("reconnectDelaySeconds", "valueAsNumber") },
        range("1–600"),
      ),
    ),
    h(
      "label",
      { class: "choice", key: "reconnect" },
      h("input", { type: "checkbox", checked: now.autoReconnect, ...bind("autoReconnect", "checked") }),
      t("Reconnect by itself when the connection is lost"),
    ),
    submit("link", t("Save"), Object.values(faults).includes(true)),
  );
}

/** @param {HTMLFormElement} form */
const valuesOf = (form) => /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));

/** @param {Settings} saved */
function keys(saved) {
  /** @param {string} name @param {string} label @param {boolean} isSet */
  const key = (name, label, isSet) =>
    h(
      "div",
      { class: "key" },
      field(t(label), { name, type: "password", autocomplete: "new-password", placeholder: t(isSet ? "Set. Type to replace it." : "Not set") }),
      isSet && button(t("Remove"), () => act("keys", () => request("save", { [name]: null })), { "data-remove": name }),
    );
  /** @param {HTMLFormElement} form */
  const save = async (form) => {
    const typed = Object.entries(valuesOf(form)).map(([name, value]) => [name, value.trim()]);
    await request("save", Object.fromEntries(typed.filter(([, value]) => value)));
    form.reset();
  };
  return form(
    "keys",
    t("Autopilot keys"),
    t("For browser_autopilot. They can be replaced, but never read back."),
    save,
    key("typesafe-key", "TypeSafe key", saved.typesafeKey),
    key("text-model-key", "Text model key", saved.textModelKey),
    submit("keys", t("Save")),
  );
}

/** @param {Settings} saved */
function secrets(saved) {
  /** @param {HTMLFormElement} form */
  const save = async (form) => {
    const { secret, value, hosts } = valuesOf(form);
    await request("secret", { name: secret, value, hosts: hosts.split(/[\s,，]+/).filter(Boolean) });
    form.reset();
  };
  /** @param {[string, string[]]} entry */
  const item = ([name, hosts]) => {
    const proceed = () => act("secrets", () => request("secret", { name, remove: true }));
    const question = { text: t("Remove the secret “{0}”?", name), label: t("Remove"), proceed };
    return h(
      "li",
      { key: name, class: "lane" },
      h("div", {}, h("strong", {}, name), h("span", { class: "muted" }, hosts.join(", "))),
      button(t("Remove"), () => update({ question }), { "aria-label": `${t("Remove")} ${name}` }),
    );
  };
  return form(
    "secrets",
    t("Named secrets"),
    t("An agent can have one typed by its name, on these hosts only, and never sees it."),
    save,
    h("ul", {}, Object.entries(saved.secrets).map(item)),
    h(
      "div",
      { class: "fields" },
      field(t("Name"), { name: "secret", required: true, placeholder: "shop-password" }),
      field(t("Value"), { name: "value", required: true, type: "password", autocomplete: "new-password" }),
      field(t("Hosts"), { name: "hosts", required: true, placeholder: "example.com, *.example.com" }),
    ),
    submit("secrets", t("Save secret")),
  );
}
