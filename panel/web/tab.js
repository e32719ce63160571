// The chosen tab: its heading, and the switch between its four views.
/** @import { Overview, Target } from "./types.js" */
import { request } from "./api.js";
import { button, empty, focusSoon, h } from "./dom.js";
import { live } from "./live.js";
import { log } from "./logs.js";
import { outcome, titleOf } from "./sidebar.js";
import { act, handBack, isMine, state, takeOver, update } from "./store.js";
import { t } from "./words.js";

const VIEWS = { live: "Live", console: "Console", network: "Network", timeline: "Timeline" };

/** @param {Overview} node */
export function tabPane(node) {
  const { tab } = state;
  if (!tab) return h("main", { id: "tab" }, nothing(node));
  const mine = isMine(tab);
  const isLost = node.nodes?.some(({ name, health }) => name === tab.node && health === "lost");
  const canHold = tab.recorded && tab.type === "page" && !state.tabClosed;
  return h(
    "main",
    { id: "tab" },
    h(
      "div",
      { class: "heading", key: "heading" },
      button("‹", openList, { id: "to-list", class: "quiet", "aria-label": t("Tabs and workers") }),
      h(
        "div",
        {},
        h("h2", {}, titleOf(tab)),
        h("span", { class: "muted", title: tab.url }, state.tabClosed && `${t(isLost ? "Its node is lost" : "Closed")} · `, tab.url),
      ),
      canHold &&
        button(t(mine ? "Hand back" : "Take over"), (click) => (mine ? handBack(tab, click) : takeOver(tab)), { id: "hold", class: !tab.help && "primary" }),
    ),
    h("div", { role: "tablist", key: "views", onkeydown: moveBetweenViews }, Object.entries(VIEWS).map(viewButton)),
    outcome("tab"),
    h("div", { id: "view", role: "tabpanel", "aria-labelledby": `view-${state.view}` }, view(tab)),
  );
}

function openList() {
  update({ listOpen: true });
  focusSoon(".item[aria-current=true]");
}

/** @param {Overview} node */
function nothing({ browser, settings, targets, nodes, routes }) {
  if (routes && !nodes?.some(({ health }) => health === "up" || health === "draining"))
    return empty(t("No worker is up"), t("Run this on the hub, and start a worker with its code:"), h("code", {}, "cdp-node invite NAME"));
  if (!routes && browser.phase === "connecting") return empty(t("Connecting…"), t("If Chrome asks whether to allow it, choose Allow."));
  if (!routes && browser.phase !== "connected") {
    const press = t(settings.source === "dedicated" ? "Start Chrome" : "Connect");
    const next = browser.lastDisconnect === "user" ? "Agents cannot use the browser until you press {0}." : "Press {0}, or let an agent’s first call do it.";
    return empty(t("Chrome is not connected"), t(next, press));
  }
  if (targets.some((tab) => tab.type === "page")) return empty(t("No tab is chosen"), t("Choose one from the list."));
  return empty(t("No tab is open"), t("Ask your agent to open a page, or try this:"), h("code", {}, "cdp-node call chrome_navigate url=https://example.com"));
}

/** @param {[string, string]} entry */
function viewButton([view, label]) {
  const chosen = view === state.view;
  return button(t(label), () => update({ view, pinned: true }), { id: `view-${view}`, role: "tab", "aria-selected": chosen, tabindex: chosen ? 0 : -1 });
}

/** @param {KeyboardEvent} event */
function moveBetweenViews({ key }) {
  const names = Object.keys(VIEWS);
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  const next = step && document.getElementById(`view-${names.at((names.indexOf(state.view) + step) % names.length)}`);
  if (!next) return;
  next.focus();
  next.click();
}

/** @param {Target} tab */
function view(tab) {
  if (!tab.recorded) {
    const record = button(t("Watch and record it"), () => act("tab", () => request("record", { targetId: tab.id })), { id: "record", class: "primary" });
    return empty(t("This tab is not recorded"), t("In your own Chrome, the node leaves alone the tabs that no agent has used."), !state.tabClosed && record);
  }
  if (state.view !== "live") return log(tab, state.view);
  if (state.tabClosed) return empty(t("This tab has closed"), t("Its console, network and timeline can still be read."));
  if (tab.crashed && !isMine(tab)) return empty(t("This tab has crashed"), t("Take it over and reload it, or let the agent do so."));
  if (tab.type !== "page") return empty(t("A worker has no picture"), t("Its console, network and timeline can still be read."));
  return live(tab);
}
