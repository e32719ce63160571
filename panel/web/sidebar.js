// The connection, the targets and the lanes, and the agents' requests for a person.
/** @import { FarmNode, Lane, Overview, Target } from "./types.js" */
import { request } from "./api.js";
import { button, facts, focusSoon, h } from "./dom.js";
import { act, choose, handBack, isMine, state, takeOver, update } from "./store.js";
import { language, t } from "./words.js";

const PHASES = { connected: "Connected", connecting: "Connecting…", disconnected: "Not connected", error: "Connection failed" };
/** The label and the tone of each. @type {Record<string, string[]>} */
const HEALTH = { up: ["Up", "good"], draining: ["Draining", "warn"], lost: ["Lost", "bad"], invited: ["Invited"] };

/** @param {string | undefined} message @param {string} [hint] */
export const problem = (message, hint) => message && h("p", { class: "problem", role: "alert" }, message, hint && h("span", {}, hint));

/** The failure of the last action in a part of the page. @param {string} part */
export const outcome = (part) => problem(state.actions[part]?.failure?.message, state.actions[part]?.failure?.hint);

/** @param {Target} tab */
export const titleOf = (tab) => tab.title || tab.url || t("Untitled");

/** @param {Overview} node */
export function sidebar(node) {
  const lists = !state.settingsOpen && [targets(node), node.nodes || node.routes ? farm(node) : lanes(node)];
  return h("aside", {}, !node.routes && connection(node), lists || (node.routes && farm(node)));
}

/** @param {Overview} node */
function connection({ browser, settings }) {
  const { phase } = browser;
  const { busy, failure } = state.actions.connection ?? {};
  const own = settings.source === "dedicated";
  /** @param {...string} names */
  const run = (...names) =>
    act("connection", async () => {
      for (const name of names) await request(name);
    });
  /** @param {string} label @param {...string} names */
  const closing = (label, ...names) => {
    const proceed = () => run(...names);
    return () =>
      browser.launched ? update({ question: { text: t("This closes the node’s Chrome and all its tabs. Saved logins stay."), label, proceed } }) : proceed();
  };
  const waiting = busy || phase === "connecting";
  return h(
    "section",
    { id: "connection" },
    h("h2", { class: "phase", "data-phase": phase, role: "status" }, t(PHASES[phase])),
    facts([
      [t("Browser"), browser.browserVersion],
      [t("Address"), browser.endpoint ?? (settings.source === "attached" && `${settings.host}:${settings.port}`)],
      [t("Since"), browser.connectedAt && new Date(browser.connectedAt).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" })],
      [t("Attempts"), browser.attempts > 1 && browser.attempts],
    ]),
    problem(browser.error, browser.hint),
    h(
      "div",
      { class: "row" },
      phase === "connected" && button(t("Reconnect"), closing(t("Reconnect"), "disconnect", "connect"), { id: "reconnect", disabled: busy }),
      phase !== "connected" && !own && button(t("Connect"), () => run("connect"), { id: "connect", class: "primary", disabled: waiting }),
      phase !== "connected" &&
        button(t("Start Chrome"), () => run("launch"), {
          id: "launch",
          class: own && "primary",
          disabled: waiting,
          title: t("Starts a Chrome of the node’s own, with its own profile."),
        }),
      // This one also calls off an attempt, so it does not wait for one.
      phase !== "disconnected" && button(t("Disconnect"), closing(t("Disconnect"), "disconnect"), { id: "disconnect" }),
    ),
    phase !== "connected" && failure?.message !== browser.error && outcome("connection"),
  );
}

/** @param {string} title @param {number} count */
const heading = (title, count) => h("h2", { class: "label" }, title, h("span", {}, count));

/** @param {string} text @param {string} [tone] */
const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/** @param {Overview} node */
function targets(node) {
  const listed = node.targets.toSorted((a, b) => Number(b.type === "page") - Number(a.type === "page"));
  return h(
    "section",
    { id: "targets" },
    heading(t("Tabs and workers"), listed.length),
    listed.length ? h("ul", {}, listed.map(target)) : h("p", { class: "muted" }, t("None is open.")),
  );
}

/** @param {Target} tab */
const target = (tab) =>
  h(
    "li",
    { key: tab.id },
    h(
      "button",
      {
        type: "button",
        class: "item",
        "data-target": tab.id,
        title: tab.url,
        "aria-current": tab.id === state.tab?.id,
        disabled: tab.type === "iframe" || tab.type === "worker", // Their page's records cover them.
        onclick: () => {
          choose(tab);
          focusSoon("#to-list"); // Shown only where the list has made way.
        },
      },
      h("strong", {}, titleOf(tab)),
      h("span", { class: "muted" }, tab.url.replace(/^https?:\/\//, "")),
      h(
        "span",
        { class: "badges" },
        tab.lane && badge(tab.lane),
        tab.node && badge(tab.node),
        tab.type !== "page" && badge(tab.type.replaceAll("_", " ")),
        tab.holder ? badge(t("Taken over"), "accent") : tab.help && badge(t("Needs you"), "warn"),
        tab.asking && badge(t("Dialog"), "warn"),
        tab.paused && badge(t("Paused"), "warn"),
        tab.crashed && badge(t("Crashed"), "bad"),
      ),
    ),
  );

/** @param {Overview} node */
const lanes = (node) =>
  h(
    "section",
    { id: "lanes" },
    heading(t("Lanes"), node.lanes.length),
    node.lanes.length ? h("ul", {}, node.lanes.map(lane)) : h("p", { class: "muted" }, t("Each of an agent’s tasks gets one, with its first call.")),
    outcome("lanes"),
  );

/** @param {Overview} overview */
const farm = ({ nodes = [], lanes }) =>
  h(
    "section",
    { id: "nodes" },
    heading(t("Nodes and lanes"), nodes.length),
    nodes.length
      ? nodes.map((node) =>
          farmNode(
            node,
            lanes.filter((lane) => lane.node === node.name),
          ),
        )
      : h("p", { class: "muted" }, t("No worker has been invited.")),
    outcome("lanes"),
  );

/** @param {FarmNode} node @param {Lane[]} lanes */
function farmNode({ name, health, load, maxLanes, labels, error }, lanes) {
  const [label, tone] = HEALTH[health] ?? [health];
  const loaded = t("{0} of {1} lanes", load, maxLanes);
  return h(
    "div",
    { key: name, class: "farm-node", "data-node": name },
    h("div", { class: "row" }, h("strong", { title: name }, name), badge(t(label), tone)),
    maxLanes > 0 && h("meter", { max: maxLanes, value: load, "aria-label": loaded }),
    maxLanes > 0 && h("span", { class: "muted" }, [loaded, ...(labels ?? [])].join(" · ")),
    problem(error),
    lanes.length > 0 && h("ul", {}, lanes.map(lane)),
  );
}

/** @param {Lane} lane */
function lane({ name, running, waiting, calls, isolated }) {
  const question = {
    text: t("Close the lane “{0}”? Its calls are cancelled, and its tabs close, except those shown to a person.", name),
    label: t("Close lane"),
    proceed: () => act("lanes", () => request("release", { lane: name })),
  };
  const doing = [running ?? t("idle"), waiting && t("{0} waiting", waiting), t(calls === 1 ? "1 call" : "{0} calls", calls), isolated && t("own cookies")];
  return h(
    "li",
    { key: name, class: "lane", "data-lane": name, "data-running": Boolean(running) },
    h("div", {}, h("strong", { title: name }, name), h("span", { class: "muted" }, doing.filter(Boolean).join(" · "))),
    button("×", () => update({ question }), { class: "quiet", title: t("Close lane"), "aria-label": `${t("Close lane")} ${name}` }),
  );
}

/** @param {Overview} node */
export const requests = (node) => h("div", { id: "requests", role: "alert" }, node.targets.map(helpRequest));

/** @param {Target} tab */
function helpRequest(tab) {
  const { help } = tab;
  if (!help) return undefined;
  const answers = [
    !tab.holder && button(t("Take over"), () => takeOver(tab), { key: "take", class: "primary", "data-do": "take" }),
    button(t(isMine(tab) ? "Done, hand back" : help.awaited ? "Done" : "Dismiss"), (click) => handBack(tab, click), {
      key: "done",
      class: isMine(tab) && "primary",
      "data-do": "done",
    }),
    help.awaited && button(t("Decline"), (click) => handBack(tab, click, true), { key: "decline", "data-do": "decline" }),
  ];
  return h(
    "div",
    { class: "request", key: tab.id },
    h(
      "div",
      {},
      h("strong", {}, help.message || t("The agent wants you to look at this tab.")),
      h("span", {}, t("Asked by the lane “{0}”, on {1}", help.lane, URL.parse(tab.url)?.host || titleOf(tab))),
    ),
    h("div", { class: "row" }, (!tab.holder || isMine(tab)) && answers),
  );
}
