// Keeps DSH's tools equal to the catalog, and runs their calls in order.
/** @import { Context, Execution, Json, Listing } from "./types.js" */
/** @import { Link } from "./link.js" */
import { call, render } from "./call.js";
import { Failure } from "./failure.js";

/** A last resort against a frozen node. A live one answers within 10 minutes of waiting and 10 of work. */
const CALL_LIMIT_MS = 22 * 60_000;
const CANCELED = new Failure("canceled", "the call was canceled", "check the page before repeating it").toJSON();

export class Toolbox {
  #ctx;
  #link;
  /** The removers of the registered tools, by their listing's JSON. @type {Map<string, () => void>} */
  #offered = new Map();
  /** The last call of each session in each lane, while one is under way. @type {Map<string, Promise<Json>>} */
  #last = new Map();

  /** @param {Context} ctx @param {Link} link */
  constructor(ctx, link) {
    this.#ctx = ctx;
    this.#link = link;
  }

  /** @param {Listing[]} listings */
  offer(listings) {
    const wanted = new Map(listings.map((listing) => [JSON.stringify(listing), listing]));
    for (const [key, remove] of this.#offered) {
      if (wanted.has(key)) continue;
      this.#offered.delete(key);
      remove();
    }
    for (const [key, listing] of wanted) {
      try {
        if (!this.#offered.has(key)) this.#offered.set(key, this.#register(listing));
      } catch (error) {
        console.warn(`cdp-node: cannot add ${listing.name}; remove dsh-chrome-cdp and dsh-browser-harness if they are installed (${error})`);
      }
    }
  }

  /** @param {Listing} listing */
  #register({ name, description, inputSchema }) {
    return this.#ctx.tools.register({
      name,
      description,
      parameters: inputSchema,
      output: { schema: {}, render },
      timeoutMs: CALL_LIMIT_MS,
      isConcurrencySafe: () => true,
      execute: (args, exec) => this.#execute(name, args, exec),
    });
  }

  /**
   * The host starts all the calls of a message together. Those in one lane must still run as written,
   * or a screenshot would overtake the navigation before it.
   * @param {string} name @param {unknown} args @param {Execution} exec
   * @returns {Promise<Json>}
   */
  #execute(name, args, exec) {
    const { signal, agent } = exec;
    const key = JSON.stringify([agent?.id, Object(args).lane || agent?.id]);
    const result = Promise.resolve(this.#last.get(key))
      .then(() => (signal.aborted ? CANCELED : call(this.#ctx, this.#link, name, args, exec)))
      .catch((error) => Failure.from(error).toJSON());
    this.#last.set(key, result);
    return new Promise((resolve) => {
      const cancel = () => resolve(CANCELED);
      signal.addEventListener("abort", cancel);
      result.then((value) => {
        signal.removeEventListener("abort", cancel);
        if (this.#last.get(key) === result) this.#last.delete(key);
        resolve(value);
      });
    });
  }
}
