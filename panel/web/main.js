// Puts the page together, and keeps its one stream asking for what is on show.
import { Failure, follow } from "./api.js";
import { button, empty, h, keep, show } from "./dom.js";
import { drawPicture } from "./live.js";
import { settings } from "./settings.js";
import { problem, requests, sidebar } from "./sidebar.js";
import { changes, isMine, laneOf, receive, state, update } from "./store.js";
import { tabPane } from "./tab.js";
import { language, setLanguage, t } from "./words.js";

const RETRY_MS = 1000;
const root = document.documentElement;
const given = new URLSearchParams(location.search);

/** The address wins over what the person chose last time. @param {string} name */
const preference = (name) => given.get(name) ?? localStorage.getItem(`cdp-node-${name}`);
setLanguage(preference("lang") ?? navigator.language);
root.dataset.theme = preference("theme") ?? "";
const isDark = () => root.dataset.theme === "dark" || (root.dataset.theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);

function switchLanguage() {
  setLanguage(language === "zh" ? "en" : "zh");
  localStorage.setItem("cdp-node-lang", language);
  update();
}

function switchTheme() {
  root.dataset.theme = isDark() ? "light" : "dark";
  localStorage.setItem("cdp-node-theme", root.dataset.theme);
  update();
}

const header = () =>
  h(
    "header",
    {},
    h("h1", {}, "cdp-node"),
    h("span", { class: "muted node" }, state.node && `${state.node.name} · ${state.node.version}`),
    h(
      "nav",
      {},
      button(t("Tabs"), () => update({ settingsOpen: false, listOpen: true }), { id: "open-tabs", class: "quiet", "aria-current": !state.settingsOpen }),
      !state.node?.guest &&
        button(t("Settings"), () => update({ settingsOpen: true }), { id: "open-settings", class: "quiet", "aria-current": state.settingsOpen }),
    ),
    button(language === "zh" ? "EN" : "中文", switchLanguage, { id: "language", class: "quiet", title: t("Switch the language") }),
    button("", switchTheme, { id: "theme", class: "quiet", title: t("Switch between light and dark"), "aria-label": t("Switch between light and dark") }),
  );

function content() {
  const { link, node, refusal } = state;
  if (link === "signedOut")
    return empty(t("Not signed in"), t("Run this in a terminal. Its link works once, for two minutes."), h("code", {}, "cdp-node panel"));
  if (link === "lost" && refusal) return empty(t("The node has nothing to show"), t("Trying again."), problem(refusal.error, refusal.hint));
  if (link === "lost")
    return empty(t("The node does not answer"), t("Trying again. If it has stopped, run this for a new link."), h("code", {}, "cdp-node panel"));
  if (!node) return empty(t("Loading…"));
  const shows = state.settingsOpen || !state.tab ? "both" : state.listOpen ? "list" : "tab";
  return [
    requests(node),
    h("div", { class: "columns", key: "columns", "data-shows": shows }, sidebar(node), state.settingsOpen ? settings(node) : tabPane(node)),
  ];
}

const dialog = keep(h("dialog", { "aria-labelledby": "question", oncancel: () => dismiss() }));

/** The dialog's close event would come too late: another question may have been asked by then. */
function dismiss() {
  dialog.close();
  update({ question: undefined });
}

function showQuestion() {
  const { question } = state;
  if (!question) return;
  const proceed = () => {
    dismiss();
    question.proceed();
  };
  const cancel = button(t("Cancel"), dismiss, { id: "cancel" });
  show(
    dialog,
    h("p", { id: "question" }, question.text),
    h("div", { class: "row" }, cancel, button(question.label, proceed, { id: "proceed", class: "danger" })),
  );
  if (!dialog.open) dialog.showModal();
}

let due = false;
function renderSoon() {
  if (!due) requestAnimationFrame(render);
  due = true;
}

function render() {
  due = false;
  show(document.body, header(), content(), dialog);
  showQuestion();
}

/** @type {{wants: string, stop?: AbortController}} */
let stream = { wants: "" };

/** One of a node's pages listens even while hidden, so that its title can tell of a request. */
let isLookout = false;

/** @returns {Record<string, string>} */
function onShow() {
  const { tab, view, history } = state;
  if (!tab?.recorded || state.settingsOpen || document.hidden) return {};
  if (view !== "timeline") return { [view === "live" ? "live" : "events"]: tab.id };
  const lane = laneOf(tab);
  return lane ? { timeline: tab.id, lane, steps: String(history.steps) } : {};
}

/** A browser allows a host six connections, so other hidden pages give theirs up, unless that would let go of a tab. */
function steerStream() {
  const [{ history }, query] = [state, onShow()];
  const needed = !document.hidden || isLookout || !state.node || state.node.targets.some(isMine);
  const wants = needed ? JSON.stringify(query) : "";
  if (wants === stream.wants) return;
  stream.stop?.abort();
  const stop = new AbortController();
  stream = { wants, stop };
  if (!needed) return;
  /** @type {typeof state.refusal} */
  let refusal;
  follow({ ...query, cursor: history.cursor }, stop.signal, (record) => {
    if (record.event === "state") receive(JSON.parse(record.data));
    else if (record.event === "picture") drawPicture(query.live, JSON.parse(record.data));
    else if (record.event === "refusal") refusal = JSON.parse(record.data);
    else if (record.event === "gap") history.partial = true;
    else if (record.event === "failure") throw new Failure(JSON.parse(record.data));
    else if (record.event === "timeline") {
      history.setTimeline(JSON.parse(record.data));
      renderSoon();
    } else if (record.id) {
      history.cursor = record.id;
      if (record.data) history.add(JSON.parse(record.data));
      renderSoon();
    }
  })
    .catch((error) => error)
    .then((error) => {
      if (stop.signal.aborted) return;
      stop.abort();
      if (error?.code === "conflict") history.cursor = "0"; // The node has another store.
      update({ refusal, link: error?.code === "unauthorized" ? "signedOut" : "lost" });
      setTimeout(() => {
        if (stream.stop === stop) stream = { wants: "" };
        steerStream();
      }, RETRY_MS);
    });
}

changes.addEventListener("change", () => {
  steerStream();
  renderSoon();
  // Not in render, which a hidden page puts off.
  document.title = state.node?.targets.some((tab) => tab.help) ? `● ${t("The agent needs you")} · cdp-node` : "cdp-node";
});
navigator.locks.request("cdp-node-lookout", () => {
  isLookout = true;
  steerStream();
  return new Promise(() => {}); // Held until the page closes.
});
document.addEventListener("visibilitychange", steerStream);
steerStream();
render();
