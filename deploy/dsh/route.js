// Shows the node's panel inside DSH's web GUI. The token is added here, and never reaches the page.
/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { Context } from "./types.js" */
/** @import { Link } from "./link.js" */
import { pipeline } from "node:stream/promises";
import { Failure } from "./failure.js";
import { readText } from "./link.js";

const PREFIX = "/cdp-node";
const STATE_LIMIT_MS = 10_000;
const LOOPBACK_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;
const LOOPBACK_PEER = /^(::1$|(::ffff:)?127\.)/;
/** What belongs to one hop or to one of the two sites, such as DSH's login. */
const NOT_FORWARDED = new Set(["host", "origin", "referer", "cookie", "set-cookie", "authorization", "connection", "keep-alive", "upgrade"]);

/** @param {Context} ctx @param {Link} link */
export function servePanel(ctx, link) {
  /** @param {IncomingMessage} request @param {ServerResponse} response */
  const serve = async (request, response) => {
    // The host guards a plain route in no way. Those that have a login offer its check.
    const refusal = isOwnPage(request) ? ctx.get("connection")?.requestRejection?.(request) : 403;
    if (refusal) return explain(response, refusal, "The browser panel is only for DSH's own page, on this machine.");
    const { pathname, search } = new URL(request.url ?? "", "http://localhost");
    if (pathname.startsWith(`${PREFIX}/panel/`)) return forward(link, pathname.slice(PREFIX.length) + search, request, response);
    if (pathname !== `${PREFIX}/state`) return explain(response, 404, `The browser panel is at ${PREFIX}/panel/.`);
    const state = JSON.stringify({ phase: await phase(link) });
    response.writeHead(200, { "content-type": "application/json", "cache-control": "no-store" }).end(state);
  };
  ctx.effect(() =>
    ctx.webServer.register({
      kind: "prefix",
      path: PREFIX,
      handler: (request, response) =>
        serve(request, response).catch((error) => {
          const { message, hint } = Failure.from(error);
          if (response.headersSent) response.destroy();
          else explain(response, 502, `cdp-node: ${message}\n\nhint: ${hint}`);
        }),
    }),
  );
}

/** A foreign Host is DNS rebinding. A page on another port of this machine is a foreign one too. @param {IncomingMessage} request */
function isOwnPage({ socket, headers: { host = "", origin, "sec-fetch-site": site = "none" } }) {
  const local = LOOPBACK_PEER.test(socket.remoteAddress ?? "") && LOOPBACK_HOST.test(host);
  return local && (origin === undefined || origin === `http://${host}`) && (site === "none" || site === "same-origin");
}

/** @param {ServerResponse} response @param {number} status @param {string} text */
function explain(response, status, text) {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" }).end(`${text}\n`);
}

/** @param {IncomingMessage} message */
const forwarded = ({ headers }) => Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_FORWARDED.has(name)));

/** @param {Link} link @param {string} path @param {IncomingMessage} request @param {ServerResponse} response */
async function forward(link, path, request, response) {
  const left = new AbortController();
  response.on("close", () => {
    if (!response.writableFinished) left.abort();
  });
  const answer = await link.send({ method: request.method, path, headers: forwarded(request), body: request, signal: left.signal });
  response.writeHead(answer.statusCode ?? 502, forwarded(answer)).flushHeaders();
  await pipeline(answer, response);
}

/**
 * The browser's phase for the dot, or "asking" while an agent needs a person. Looking does not start a node that the person has stopped.
 * @param {Link} link
 */
async function phase(link) {
  if (!link.active) return link.failure ? "error" : "disconnected";
  const status = JSON.parse(await readText(await link.send({ path: "/v1/status", signal: AbortSignal.timeout(STATE_LIMIT_MS) })));
  /** @type {{browser?: {phase: string}, lanes?: {needsPerson?: boolean}[]}[]} */
  const nodes = (status.nodes ?? []).filter((/** @type {{health?: string}} */ node) => node.health !== "lost");
  if (nodes.some(({ lanes }) => lanes?.some((lane) => lane.needsPerson))) return "asking";
  // A farm's hub may have no browser of its own.
  return nodes.some(({ browser }) => browser?.phase === "connected") ? "connected" : (nodes[0]?.browser?.phase ?? "error");
}
