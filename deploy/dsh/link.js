/** @import { Address, Catalog } from "./types.js" */
/** @import { IncomingMessage, OutgoingHttpHeaders } from "node:http" */
import { Agent, request } from "node:http";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { Failure } from "./failure.js";
import { startNode } from "./start.js";

const CATALOG_LIMIT_MS = 30_000;
/** Well below the time after which the node closes an idle connection, which a call could otherwise run into. */
const KEEP_ALIVE_MS = 60_000;

/** @typedef {{method?: string, path: string, headers?: OutgoingHttpHeaders, body?: string | Readable, signal: AbortSignal}} Request */
/** @typedef {{address: Promise<Address>, drop(): void}} Contact */

const nodeLost = () =>
  new Failure(
    "node_lost",
    "the node went away; an action that was under way may or may not have happened",
    "check the page before repeating it; the next call starts a new node",
  );

/**
 * The plugin's connection to the node. It holds the catalog's stream open. When that or any request breaks,
 * it forgets the address, since the port may then be anyone's. The next request starts or finds a node again.
 */
export class Link {
  closed = false;
  /** Why the last start failed, until one succeeds. @type {Failure | undefined} */
  failure;

  #config;
  #onCatalog;
  /** An agent of our own takes no proxy from the environment. */
  #agent = new Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS });
  /** @type {Contact | undefined} */
  #contact;

  /** @param {unknown} config @param {(catalog: Catalog) => void} onCatalog */
  constructor(config, onCatalog) {
    this.#config = config;
    this.#onCatalog = onCatalog;
  }

  /** Whether a node is up or on its way. */
  get active() {
    return this.#contact !== undefined;
  }

  /** Starts the node if need be. Its catalog has been offered by the time the address resolves. */
  connect() {
    if (this.#contact) return this.#contact;
    const dropped = new AbortController();
    const drop = () => {
      if (!dropped.signal.aborted) this.#contact = undefined;
      dropped.abort();
    };
    const address = startNode(this.#config)
      .then(async (address) => {
        await this.#follow(address, dropped.signal, drop);
        this.failure = undefined;
        return address;
      })
      .catch((error) => {
        drop();
        this.failure = Failure.from(error);
        throw this.failure;
      });
    this.#contact = { address, drop };
    return this.#contact;
  }

  /**
   * Sends a request. Ending its signal closes the connection, which stops the node's work on it.
   * @param {Request} options
   */
  async send(options) {
    for (let retry = !(options.body instanceof Readable); !this.closed; retry = false) {
      const contact = this.connect();
      const address = await contact.address;
      const broke = () => {
        if (!options.signal.aborted) contact.drop();
      };
      try {
        return (await this.#send(address, options)).on("error", broke);
      } catch (error) {
        broke();
        // Only a request that the node cannot have seen is sent again.
        if (!retry || Object(error).code !== "ECONNREFUSED") break;
      }
    }
    throw nodeLost();
  }

  close() {
    this.closed = true;
    this.#agent.destroy();
  }

  /** @param {Address} address @param {Request} options @returns {Promise<IncomingMessage>} */
  #send({ http, token }, { body, headers, ...options }) {
    return new Promise((resolve, reject) => {
      if (this.closed) return reject(nodeLost());
      const outgoing = request(http, { ...options, agent: this.#agent, headers: { ...headers, authorization: `Bearer ${token}` } }, resolve);
      outgoing.on("error", reject);
      if (body instanceof Readable) body.pipe(outgoing);
      else outgoing.end(body);
    });
  }

  /** Resolves with the first catalog. @param {Address} address @param {AbortSignal} signal @param {() => void} drop */
  async #follow(address, signal, drop) {
    const timer = setTimeout(drop, CATALOG_LIMIT_MS);
    try {
      const stream = await this.#send(address, { path: "/v1/catalog", signal });
      if (stream.statusCode !== 200) throw new Error(`status ${stream.statusCode}`);
      stream.socket.unref(); // It is no reason for DSH to keep running.
      await new Promise((resolve, reject) => {
        stream.on("close", drop).on("close", () => reject(new Error("the stream ended")));
        const lines = createInterface({ input: stream }).on("error", reject);
        lines.on("line", (line) => {
          try {
            if (!this.closed) this.#onCatalog(JSON.parse(line));
            resolve(undefined);
          } catch (error) {
            reject(error);
          }
        });
      });
    } catch (error) {
      throw new Failure("node_lost", `the node did not list its tools: ${error}`, "run cdp-node stop, and try again");
    } finally {
      clearTimeout(timer);
    }
  }
}

/**
 * Reads a response to its end.
 * @param {IncomingMessage} response
 * @returns {Promise<string>}
 */
export function readText(response) {
  return new Promise((resolve, reject) => {
    let text = "";
    response.setEncoding("utf8");
    response.on("data", (piece) => {
      text += piece;
    });
    response.on("end", () => resolve(text)).on("error", () => reject(nodeLost()));
  });
}
