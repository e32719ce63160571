// A tab's events, sorted into the rows of the three tables.
/** @import { NodeEvent, Payload, Row } from "./types.js" */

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
  /** Requests and calls that have not ended. @type {Map<string, Row>} */
  #open = new Map();

  /** @param {NodeEvent} event */
  add(event) {
    const { kind, data } = event;
    this.revision++;
    if (kind === "network") {
      this.#merge("network", `request ${data.requestId}`, event, Boolean(data.pending));
      if (!data.pending && hasFailed(data)) this.#push("timeline", event);
    } else if (kind === "call") {
      this.#merge("timeline", `call ${event.callId}`, event, event.type === "started");
    } else if (kind === "console") {
      this.#push("console", event);
      if (data.level === "error" && data.source !== "network") this.#push("timeline", event);
    } else if (event.type !== "load") {
      this.#push("timeline", event);
    }
  }

  /** @param {string} table @param {string} key @param {NodeEvent} event @param {boolean} open */
  #merge(table, key, event, open) {
    const row = Object.assign(this.#open.get(key) ?? this.#push(table, event), { event, haystack: undefined });
    if (open) this.#open.set(key, row);
    else this.#open.delete(key);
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
