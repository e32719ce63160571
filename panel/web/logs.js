// The console, network and timeline views: filters, a table, and the details of its chosen row.
/** @import { NodeEvent, Payload, Row, Target } from "./types.js" */
/** @import { Child } from "./dom.js" */
/** @import { History } from "./history.js" */
import { downloadHAR, request } from "./api.js";
import { button, empty, facts, h } from "./dom.js";
import { hasFailed } from "./history.js";
import { act, laneOf, state, update } from "./store.js";
import { Table } from "./table.js";
import { language, t } from "./words.js";

/** @type {Record<string, string>} */
const HAPPENINGS = {
  navigation: "Navigated",
  url: "URL changed",
  dialog: "Dialog",
  download: "Download",
  pause: "Paused",
  attached: "Popup",
  closed: "Tab closed",
  gap: "Gap",
  crash: "Crashed",
  help_requested: "Asked for a person",
  help_ended: "Request ended",
  taken_over: "Taken over",
  handed_back: "Handed back",
  hold_lapsed: "The panel went away",
};
/** The most that chrome_timeline gives. */
const MOST_STEPS = 1000;
const PHASES = { blocked: "Queued", dns: "DNS", connect: "Connecting", tls: "TLS", send: "Sending", wait: "Waiting" };

const clockFormat = new Intl.DateTimeFormat("en-GB", { hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 });
/** @param {number | undefined} ms */
const duration = (ms) => (ms === undefined ? "" : ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);
/** @param {number | undefined} bytes */
const size = (bytes) => (!bytes ? "" : bytes < 1000 ? `${bytes} B` : bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
/** @param {string} name @param {...Child} children */
const cell = (name, ...children) => h("span", { class: name }, children);
/** @param {Payload} request */
const statusOf = ({ status, errorText }) => status || (errorText ? t("failed") : "…");
/** @param {string} title @param {Child} content */
const part = (title, content) => content && h("section", {}, h("h3", { class: "label" }, title), content);
/** @param {string | undefined} text */
const block = (text) => text && h("pre", {}, text);
/** @param {Record<string, string> | undefined} headers */
const headerList = (headers) => headers && facts(Object.entries(headers));

/**
 * @typedef {object} Kind
 * @property {string} title
 * @property {string} nothing What to do when there are no rows.
 * @property {Record<string, string>} columns Their headings, by class.
 * @property {Record<string, (event: NodeEvent) => boolean>} filters By label.
 * @property {(inSight: Row[]) => (row: Row) => {tone?: string, cells: Child[]}} describer
 */

/** @type {Record<string, Kind>} */
const KINDS = {
  console: {
    title: "Console",
    nothing: "What the page logs or throws will appear here.",
    columns: { "time wide": "Time", level: "Level", text: "Message", "place wide": "Source" },
    filters: {
      Errors: ({ data }) => data.level === "error",
      Warnings: ({ data }) => data.level === "warning",
      Messages: ({ data }) => data.level !== "error" && data.level !== "warning",
    },
    describer:
      () =>
      ({ at, event: { data } }) => ({
        tone: data.level,
        cells: [
          cell("time wide", clockFormat.format(at)),
          cell("level", data.level),
          cell("text", data.text?.slice(0, 500)),
          cell("place wide", data.url && [data.url.split(/[?#]/)[0].split("/").findLast(Boolean), data.line].filter(Boolean).join(":")),
        ],
      }),
  },
  network: {
    title: "Network",
    nothing: "The page’s requests will appear here.",
    columns: { status: "Status", "method wide": "Method", text: "URL", "type wide": "Type", "number wide": "Size", number: "Duration", fall: "Waterfall" },
    filters: {
      Failed: ({ data }) => hasFailed(data),
      "Fetch and XHR": ({ data }) => data.resourceType === "Fetch" || data.resourceType === "XHR",
      Documents: ({ data }) => data.resourceType === "Document",
      Scripts: ({ data }) => data.resourceType === "Script",
      Images: ({ data }) => data.resourceType === "Image",
    },
    describer: requestLines,
  },
  timeline: {
    title: "Timeline",
    nothing: "The calls of this tab’s lane, and what they cause, will appear here.",
    columns: { "time wide": "Time", what: "What", text: "Details", "outcome wide": "Outcome", "number wide": "Duration" },
    filters: { Calls: ({ kind }) => kind === "call", Problems: isProblem },
    describer: () => timelineLine,
  },
};

/** @param {NodeEvent} event */
function isProblem({ kind, data }) {
  return kind === "call" ? data.outcome !== "ok" && data.outcome !== "unfinished" : Boolean(data.failed);
}

/** The waterfall spans the rows in sight, so it can be read anywhere in a long history. @param {Row[]} inSight */
function requestLines(inSight) {
  const from = Math.min(...inSight.map((row) => row.at));
  const span = Math.max(1, ...inSight.map((row) => row.at + (row.event.data.durationMs ?? 0) - from));
  return (/** @type {Row} */ { at, event: { data } }) => {
    const length = data.pending ? from + span - at : (data.durationMs ?? 0);
    const { blocked = 0, dns = 0, connect = 0, send = 0, wait = 0 } = data.timing ?? {};
    const share = (/** @type {number} */ ms) => `${Math.min(100, (100 * ms) / (length || 1))}%`;
    const [, site, rest] = /^(?:https?:\/\/([^/]*))?(.{0,500})/.exec(data.url ?? "") ?? [];
    const before = blocked + dns + connect + send;
    const style = `margin-left: ${(98 * (at - from)) / span}%; width: ${(98 * length) / span}%; --sent: ${share(before)}; --answered: ${share(before + wait)}`;
    return {
      tone: hasFailed(data) ? "error" : data.pending ? "debug" : "",
      cells: [
        cell("status", statusOf(data)),
        cell("method wide", data.method),
        cell("text", cell("site wide", site), rest),
        cell("type wide", data.resourceType),
        cell("number wide", size(data.size)),
        cell("number", data.pending ? t("pending") : duration(data.durationMs)),
        cell("fall", h("i", { style })),
      ],
    };
  };
}

/** @param {Payload} call */
const outcomeOf = ({ outcome }) => (outcome === "unfinished" ? t("running") : outcome);

/** A ref may be stale by now, so it is followed by what it stood for. @param {Payload} call */
const briefArguments = ({ args, elements }) =>
  Object.entries(args ?? {})
    .filter(([name]) => name !== "lane")
    .map(([name, value]) => [`${name}=${typeof value === "string" ? value : JSON.stringify(value)}`, elements?.[String(value)]?.label].join(" ").trim())
    .join(" ");

/** @param {NodeEvent} event @returns {[what: string, details: string]} */
function summary({ kind, type, data }) {
  const { text = "", omitted, assets } = data;
  if (kind === "call") return [data.tool ?? "", briefArguments(data)];
  if (kind === "console") return [t("Error"), text.replace(/^error /, "")];
  if (kind === "network") return [t("Request"), text];
  if (kind !== "rest") return [t(HAPPENINGS[type] ?? type), text.slice(type.length + 1)];
  const rest = [assets && t("scripts, images and the like: {0}", assets), omitted && t("{0} more, in Console and Network", omitted)];
  return [t("Also"), rest.filter(Boolean).join(" · ")];
}

/** @param {Row} row */
function timelineLine({ at, event }) {
  const { kind, data } = event;
  const [what, details] = summary(event);
  return {
    tone: isProblem(event) ? "error" : kind === "rest" ? "debug" : "",
    cells: [
      cell("time wide", at ? clockFormat.format(at) : ""),
      cell(`what ${kind === "call" ? "call" : "effect"}`, what),
      cell("text", details.slice(0, 500)),
      cell("outcome wide", outcomeOf(data)),
      cell("number wide", duration(data.durationMs)),
    ],
  };
}

/** One table's filters and rows. */
class Log {
  table = new Table();
  search = "";
  filter = "";
  /** @type {{row: Row, text?: string, note?: string} | undefined} */
  body;
  /** @type {{of: string, rows: Row[]}} */
  #matched = { of: "", rows: [] };

  /** @param {History} history @param {string} name */
  matches(history, name) {
    const [passes, search] = [KINDS[name].filters[this.filter], this.search.trim().toLowerCase()];
    const of = `${history.revision} ${this.filter} ${search}`;
    if (!passes && !search) return history.rows[name];
    if (of !== this.#matched.of)
      this.#matched = { of, rows: history.rows[name].filter((row) => (!passes || passes(row.event)) && (!search || haystack(row).includes(search))) };
    return this.#matched.rows;
  }
}

/** @param {Row} row */
function haystack(row) {
  const { data } = row.event;
  row.haystack ??= (row.key ? summary(row.event) : [data.text, data.status, data.method, data.url]).filter(Boolean).join(" ").toLowerCase();
  return row.haystack;
}

/** @type {WeakMap<History, Record<string, Log>>} */
const logs = new WeakMap();

/** @param {Target} tab @param {string} name */
export function log(tab, name) {
  const { history } = state;
  const ofTab = logs.get(history) ?? {};
  logs.set(history, ofTab);
  ofTab[name] ??= new Log();
  const [own, kind] = [ofTab[name], KINDS[name]];
  const [rows, total] = [own.matches(history, name), history.rows[name].length];
  /** @param {"search" | "filter"} field */
  const set = (field) => (/** @type {Event} */ event) => {
    own[field] = /** @type {HTMLInputElement} */ (event.target).value;
    update();
  };
  const option = (/** @type {string} */ value) => h("option", { value, selected: value === own.filter }, t(value || "All"));
  const count = rows.length === total ? total.toLocaleString(language) : t("{0} of {1}", rows.length.toLocaleString(language), total.toLocaleString(language));
  const isTimeline = name === "timeline";
  const partial = isTimeline ? history.timeline?.earlier : history.partial;
  const showEarlier = () => {
    history.steps = MOST_STEPS;
    update();
  };
  const close = button("×", () => own.table.select(undefined), { class: "quiet close", "aria-label": t("Close") });
  const headings = Object.entries(kind.columns).map(([name, label]) => cell(name, t(label)));
  return h(
    "div",
    { class: "log", key: `${tab.id} ${name}` },
    h(
      "div",
      { class: "bar", key: "bar" },
      h("input", { id: "search", type: "search", value: own.search, placeholder: t("Filter"), "aria-label": t("Filter"), oninput: set("search") }),
      h("select", { id: "filter", "aria-label": t("Type"), onchange: set("filter") }, ["", ...Object.keys(kind.filters)].map(option)),
      h("span", { id: "count", class: "muted" }, count, partial && ` · ${t("older ones left out")}`),
      isTimeline && partial && history.steps < MOST_STEPS && button(t("Show earlier"), showEarlier, { id: "earlier" }),
      name === "network" && button(t("Download HAR"), () => act("tab", () => downloadHAR(tab.id)), { id: "har", disabled: state.actions.tab?.busy }),
    ),
    h("div", { class: "line headings", key: "headings", "aria-hidden": true }, headings),
    rows.length ? own.table.view(t(kind.title), rows, kind.describer) : noRows(tab, name),
    own.table.selected && h("div", { class: "drawer", key: "drawer" }, details(tab, own, own.table.selected), close),
  );
}

/** @param {Target} tab @param {string} name */
function noRows(tab, name) {
  const { rows, cursor, timeline } = state.history;
  if (rows[name].length) return empty(t("Nothing matches"), t("Change or clear the filter."));
  if (name === "timeline" && timeline?.error) return empty(timeline.error, timeline.hint);
  const loading = name === "timeline" ? laneOf(tab) && !timeline : cursor === "0";
  return loading ? empty(t("Loading…")) : empty(t("Nothing yet"), t(KINDS[name].nothing));
}

/** @param {Target} tab @param {Log} own @param {Row} row */
function details(tab, own, row) {
  const { kind, data, lane } = row.event;
  const stack = data.stack?.map((frame) => `${frame.function || "(anonymous)"}  ${frame.url}:${frame.line}:${frame.column}`).join("\n");
  const general = facts([
    [t("Time"), row.at && `${new Date(row.at).toLocaleDateString(language)} ${clockFormat.format(row.at)}`],
    [t("Tool"), data.tool],
    ["URL", data.url],
    [t("Method"), data.method],
    [t("Status"), [data.status, data.statusText, data.errorText].filter(Boolean).join(" ")],
    [t("Type"), [data.resourceType, data.mimeType, data.protocol].filter(Boolean).join(" · ")],
    [t("Size"), size(data.size)],
    [t("Outcome"), outcomeOf(data)],
    [t("Duration"), duration(data.durationMs)],
    [t("Lane"), lane],
    [t("Caller"), data.caller],
  ]);
  return h(
    "div",
    { id: "details", tabindex: 0 },
    part(t("Message"), block(data.text)),
    part(t("Details"), general),
    part(t("Stack"), block(stack)),
    part(t("Arguments"), block(JSON.stringify(data.args, null, 2))),
    part(t("Redirects"), block(data.redirects?.map((hop) => `${hop.status} ${hop.method} ${hop.url}`).join("\n"))),
    part(t("Timing"), data.timing && facts(Object.entries(PHASES).map(([phase, label]) => [t(label), duration(data.timing?.[phase])]))),
    part(t("Request headers"), headerList(data.requestHeaders)),
    part(t("Response headers"), headerList(data.responseHeaders)),
    part(t("Response body"), kind === "network" && Boolean(data.status) && body(tab, own, row)),
  );
}

/** Bodies are not stored, so one is asked of Chrome when it is wanted. @param {Target} tab @param {Log} own @param {Row} row */
function body(tab, own, row) {
  if (own.body?.row === row) return block(own.body.text) || h("p", { class: "muted" }, own.body.note);
  const load = async () => {
    own.body = await request("body", { targetId: tab.id, requestId: row.event.data.requestId }).then(
      (body) => ({ row, text: body.text, note: body.size ? t("{0} that are not text", size(body.size)) : t("It is empty.") }),
      (error) => ({ row, note: error.message }),
    );
    update();
  };
  return button(t("Show it"), load, { id: "body" });
}
