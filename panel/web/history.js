// A tab's events and its lane's timeline, as the rows of the three tables.
/** @import { NodeEvent, Payload, Row, Timeline } from "./types.js" */

/** Each table keeps at least this many of its newest rows. */
const KEPT = 100_000;

/** @param {Payload} request */
export const hasFailed = (request) => Boolean(request.errorText) || (request.status ?? 0) >= 400;

export class History {
  /** Where the stream goes on from. */
  cursor = "0";
  /** Counts changes, so that a table filters again only after one. */
  revision = 0;
  /** Some events are not here: retention or the bound above removed them. */
  partial = false;
  /** @type {Record<string, Row[]>} */
  rows = { console: [], network: [], timeline: [] };
  /** How many calls the timeline asks for. */
  steps = 200;
  /** The node's last answer. @type {Timeline | undefined} */
  timeline;
  /** Requests that have not ended. @type {Map<string, Row>} */
  #open = new Map();

  /** @param {NodeEvent} event */
  add(event) {
    this.revision++;
    if (event.kind === "console") this.#push("console", event);
    else this.#addRequest(event);
  }

  /** @param {NodeEvent} event */
  #addRequest(event) {
    const { requestId = "", pending } = event.data;
    const row = Object.assign(this.#open.get(requestId) ?? this.#push("network", event), { event, haystack: undefined });
    if (pending) this.#open.set(requestId, row);
    else this.#open.delete(requestId);
  }

  /** Rows that were there before stay the same objects, so the chosen one stays chosen. @param {Timeline} timeline */
  setTimeline(timeline) {
    const before = new Map(this.rows.timeline.map((row) => [row.key, row]));
    /** @param {number} seq @param {string} kind @param {string} type @param {Payload & {time?: string}} data @returns {Row} */
    const row = (seq, kind, type, data) => {
      const key = `${kind} ${seq}`;
      return Object.assign(before.get(key) ?? {}, { key, at: Date.parse(data.time ?? ""), haystack: undefined, event: { kind, type, time: "", data } });
    };
    this.revision++;
    this.timeline = timeline;
    this.rows.timeline = (timeline.events ?? []).flatMap((step) => [
      ...(step.tool ? [row(step.seq, "call", "", step)] : []),
      ...(step.followed ?? []).map((effect) => row(effect.seq, effect.kind, effect.type, effect)),
      ...(step.omitted || step.assets ? [row(step.seq, "rest", "", { omitted: step.omitted, assets: step.assets })] : []),
    ]);
  }

  /** @param {string} table @param {NodeEvent} event @returns {Row} */
  #push(table, event) {
    const row = { event, at: Date.parse((table === "network" && event.data.startedAt) || event.time) };
    if (this.rows[table].push(row) > 1.5 * KEPT) {
      this.rows[table] = this.rows[table].slice(-KEPT);
      this.partial = true;
    }
    return row;
  }
}
