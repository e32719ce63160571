// The page's two ways to the node: requests, and one stream.

const KEY = "cdp-node-panel-key";
/** The node beats every two seconds. */
const SILENCE_MS = 20_000;

/** Names this page, for the tabs that it holds. */
export const PANEL = crypto.randomUUID();

if (location.hash.startsWith("#key=")) {
  localStorage.setItem(KEY, location.hash.slice("#key=".length));
  history.replaceState(null, "", location.pathname + location.search);
}

export class Failure extends Error {
  /** @param {{error: string, code: string, hint?: string}} failure */
  constructor({ error, code, hint }) {
    super(error);
    this.code = code;
    this.hint = hint;
  }
}

/** @param {string} path @param {RequestInit} init */
async function send(path, init) {
  const response = await fetch(`api/${path}`, { ...init, headers: { "Cdp-Panel-Key": localStorage.getItem(KEY) ?? "" } });
  if (response.ok) return response;
  // A proxy refuses in plain text.
  const isJSON = response.headers.get("Content-Type") === "application/json";
  throw new Failure(isJSON ? await response.json() : { error: await response.text(), code: "node_lost" });
}

/** Makes a control request, and throws its Failure. @param {string} name @param {unknown} [args] */
export async function request(name, args = {}) {
  const result = await (await send(name, { method: "POST", body: JSON.stringify(args), signal: AbortSignal.timeout(60_000) })).json();
  if (result.error) throw new Failure(result);
  return result;
}

/** @param {string} target */
export async function downloadHAR(target) {
  const file = await (await send(`har?${new URLSearchParams({ target })}`, {})).blob();
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: `cdp-node-${target.slice(0, 8)}.har` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Reads server-sent events until the stream ends or goes silent. EventSource could not send the key.
 * @param {Record<string, string>} query @param {AbortSignal} signal
 * @param {(record: Record<string, string>) => void} take
 */
export async function follow(query, signal, take) {
  const silent = new AbortController();
  let watchdog = setTimeout(() => silent.abort(), SILENCE_MS);
  const response = await send(`stream?${new URLSearchParams({ panel: PANEL, ...query })}`, { signal: AbortSignal.any([signal, silent.signal]) });
  const reader = /** @type {ReadableStream<BufferSource>} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read();
    clearTimeout(watchdog);
    if (done || signal.aborted) return;
    watchdog = setTimeout(() => silent.abort(), SILENCE_MS);
    const records = (rest + value).split("\n\n");
    rest = records.pop() ?? "";
    for (const text of records) {
      /** @type {Record<string, string>} */
      const record = {};
      for (const line of text.split("\n")) {
        const colon = line.indexOf(":");
        record[line.slice(0, colon)] = line.slice(colon + 2);
      }
      take(record);
    }
  }
}
