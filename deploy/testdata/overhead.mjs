// Prints the median times, in ms, of one evaluation by two routes, taken in turns.
import assert from "node:assert/strict";
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import { bareHost } from "./mount.mjs";

const [WARM_UP, ROUNDS] = [200, 2000];
const host = await bareHost();
try {
  await host.load();
  const { http, token } = host.address();
  const args = { expression: "6 * 7" };
  const options = { method: "POST", agent: new Agent({ keepAlive: true }), headers: { authorization: `Bearer ${token}`, "cdp-lane": "one" } };
  const routes = {
    http: () => new Promise((resolve) => request(`${http}/v1/tools/chrome_evaluate`, options, resolve).end(JSON.stringify(args))).then(json),
    plugin: () => host.call("chrome_evaluate", args),
  };
  const times = { http: [], plugin: [] };
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    for (const [name, route] of Object.entries(routes)) {
      const began = performance.now();
      const { value } = await route();
      if (round >= WARM_UP) times[name].push(performance.now() - began);
      assert.equal(value, 42);
    }
  }
  const median = (name) => times[name].sort((a, b) => a - b)[ROUNDS / 2];
  console.log(JSON.stringify({ http: median("http"), plugin: median("plugin"), added: median("plugin") - median("http") }));
} finally {
  await host.close();
}
