// TestInProcess runs this, with a home folder that is the test's own.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { bareHost } from "./mount.mjs";

assert.ok(process.env.DSH_HOME?.startsWith(homedir()) && process.env.CDP_NODE_BIN, "run this through go test");

// A request for /held/NAME is announced as NAME, and answered by the test or never.
const held = new EventEmitter();
const server = createServer((request, response) => {
  if (request.url.startsWith("/held/")) return held.emit(request.url.slice("/held/".length), response);
  response.writeHead(200, { "content-type": "text/html" }).end("<title>Site</title>");
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${server.address().port}/`;
after(() => server.close().closeAllConnections());

async function start(t, config) {
  const host = await bareHost();
  t.after(() => host.close());
  await host.load(config);
  return host;
}

async function until(holds) {
  for (const giveUp = Date.now() + 30_000; !(await holds()); await sleep(10)) assert.ok(Date.now() < giveUp, `gave up waiting for ${holds}`);
}

function failed(result, code, message) {
  assert.equal(result.code, code, JSON.stringify(result));
  assert.match(result.error, message);
  assert.ok(result.hint);
}

test("calls", async (t) => {
  const host = await start(t);
  const evaluate = (expression, rest, exec) => host.call("chrome_evaluate", { expression, ...rest }, exec);
  const { targetId } = await host.call("chrome_navigate", { url });

  await t.test("the session is the lane, and its workspace the file root", async () => {
    const workspace = join(homedir(), "工作 100%");
    mkdirSync(workspace);
    writeFileSync(join(workspace, "page.html"), "<title>Mine</title>");
    const args = { url: pathToFileURL(join(workspace, "page.html")).href };
    const mine = await host.call("chrome_navigate", args, { agent: { id: "会话", session: { header: { cwd: workspace } } } });
    assert.equal(mine.title, "Mine");
    assert.notEqual(mine.targetId, targetId);
    assert.equal((await host.call("chrome_navigate", args, { agent: undefined })).code, "blocked");
    const { lanes } = await host.call("browser_lane", { action: "list" });
    assert.deepEqual(lanes.map((lane) => lane.name).sort(), ["default", "one", "会话"]);
  });

  await t.test("odd arguments and values are results", async () => {
    assert.deepEqual((await evaluate("[-0, 1]")).value, [0, 1]);
    failed(await evaluate(5), "invalid_argument", /expression/);
    for (const tool of ["chrome_evaluate", "chrome_screenshot"]) failed(await host.call(tool, '{"cut'), "invalid_argument", /JSON|object/);
    failed(await evaluate("x".repeat(5 << 20)), "too_large", /MiB/);
  });

  await t.test("an image that the host refuses becomes a file", async () => {
    const refuse = t.mock.fn(() => Promise.reject(new Error("too large")));
    const services = await host.root.plugin((ctx) => {
      ctx.provide("llm", { resolveModelInfo: async () => ({ inputModalities: ["image"] }) });
      ctx.provide("attachments", { saveImage: refuse });
    });
    const agent = { id: "one", session: { requestHeader: () => ({ config: { provider: "p", model: "m" } }) } };
    assert.ok(existsSync((await host.call("chrome_screenshot", {}, { agent })).path));
    assert.equal(refuse.mock.callCount(), 1);
    await services.dispose();
  });

  await t.test("canceling stops the page's script, and a waiting call never runs", async () => {
    const [running, waiting] = [new AbortController(), new AbortController()];
    const began = once(held, "loop").then(([response]) => response.end());
    const loop = evaluate(
      "const r = new XMLHttpRequest(); r.open('GET', '/held/loop', false); r.send(); for (;;);",
      { timeoutMs: 500_000 },
      { signal: running.signal },
    );
    const next = evaluate("document.title = 'ran'", {}, { signal: waiting.signal });
    await began;
    waiting.abort();
    await assert.rejects(next, /abort/);
    running.abort();
    await assert.rejects(loop, /abort/);
    assert.equal((await evaluate("document.title")).value, "Site");
  });

  await t.test("a reload keeps the node, the browser and the page", async () => {
    await evaluate("window.kept = 7");
    const { pid } = host.address();
    await host.unload();
    assert.deepEqual(host.tools(), []);
    await host.load({ groups: { debug: false } });
    assert.ok(!host.tools().includes("chrome_debug"));
    assert.deepEqual([(await evaluate("kept")).value, host.address().pid], [7, pid]);
  });

  await t.test("a node that dies fails its call, and the next call starts another", async () => {
    const began = once(held, "lost");
    const lost = evaluate("await fetch('/held/lost')");
    await began;
    const { pid } = host.address();
    process.kill(pid, "SIGKILL");
    failed(await lost, "node_lost", /may or may not/);
    assert.equal((await host.call("browser_lane", { action: "list" })).error, undefined);
    assert.notEqual(host.address().pid, pid);
    const again = await host.call("chrome_navigate", { url });
    assert.equal(again.title, "Site", JSON.stringify(again));
  });
});

test("the autopilot and its text come and go with the key", async (t) => {
  const host = await start(t);
  const offered = async () => [host.tools().includes("browser_autopilot"), (await host.prompt()).includes("browser_autopilot")];
  assert.deepEqual(await offered(), [false, false]);
  for (const key of ["not-a-real-key", ""]) {
    writeFileSync(join(host.home, "config.json"), JSON.stringify({ typesafeKey: key }));
    await until(() => host.tools().includes("browser_autopilot") === Boolean(key));
    assert.deepEqual(await offered(), [Boolean(key), Boolean(key)]);
  }
});

test("a bad setting is a result that names it", async (t) => {
  const host = await start(t);
  for (const [config, message] of [
    [{ cdpProt: 1 }, /cdpProt/],
    [{ timeoutMs: "soon" }, /timeout-ms/],
    [{ mode: "mine" }, /mode/],
  ]) {
    await host.load(config);
    assert.deepEqual(host.tools(), ["browser_status"]);
    const result = await host.call("browser_status");
    failed(result, "invalid_argument", message);
    assert.match(result.hint, /cordis\.patch\.yml/);
  }
  process.env.DSH_BROWSER_USE_PORT = "many";
  t.after(() => delete process.env.DSH_BROWSER_USE_PORT);
  await host.load();
  assert.match((await host.call("browser_status")).error, /cdp-port/);
});

test("the tools appear once the binary does", async (t) => {
  const binary = join(homedir(), "late-binary");
  const host = await start(t, { binary });
  failed(await host.call("browser_status"), "not_found", /late-binary/);
  writeFileSync(binary, "#!/bin/sh\necho not the one\n", { mode: 0o755 });
  failed(await host.call("browser_status"), "node_lost", /did not start a node/);
  rmSync(binary);
  symlinkSync(process.env.CDP_NODE_BIN, binary);
  assert.equal((await host.call("browser_status")).ok, true);
  assert.ok(host.tools().includes("chrome_navigate"));
  assert.doesNotMatch(await host.prompt(), /could not start/);
});

test("a tool name that is taken costs only that tool", async (t) => {
  const host = await bareHost();
  t.after(() => host.close());
  host.root.tools.register({ name: "chrome_click", description: "old", parameters: {}, output: { schema: {}, render: () => [] }, execute: async () => "old" });
  await host.load();
  assert.equal(await host.call("chrome_click"), "old");
  assert.deepEqual((await host.call("browser_lane", { action: "list" })).lanes, []);
});

test("the original plugins' config", async (t) => {
  const old = join(homedir(), ".dsh-browser-profile");
  mkdirSync(old);
  t.after(() => rmSync(old, { recursive: true, force: true, maxRetries: 5 }));
  const config = { mode: "dedicated", command: "", buName: "dsh-browser", buPrefix: "dsh", restoreTab: true, autopilotCommand: "", autoReconnect: false };

  await t.test("adopts the profile, for other clients too, and opens no port", async (t) => {
    const host = await start(t, { ...config, chromeArgs: ["--user-agent=moved-over"] });
    await host.call("chrome_navigate", { url });
    assert.equal((await host.call("chrome_evaluate", { expression: "localStorage.login = navigator.userAgent" })).value, "moved-over");
    assert.ok(existsSync(join(old, "Default")) && !existsSync(join(host.home, "profile")));
    assert.equal((await host.call("browser_status", {}, { agent: undefined })).buName, "dsh-browser");
    const { result } = await host.call("chrome_cdp", { method: "SystemInfo.getInfo" });
    assert.match(result.commandLine, /--remote-debugging-pipe/);
    assert.doesNotMatch(result.commandLine, /--remote-debugging-port/);
    assert.deepEqual(JSON.parse(readFileSync(join(host.home, "config.json"), "utf8")), { "adopted-profile": old });
    await host.close();
    await host.cli("call", "--headless", "chrome_navigate", `url=${url}`);
    assert.equal(JSON.parse(await host.cli("call", "chrome_evaluate", "expression=localStorage.login")).value, "moved-over");
  });

  await t.test("cdpPort and userDataDir launch, and host and port attach", async (t) => {
    const probe = createServer();
    await once(probe.listen(0, "127.0.0.1"), "listening");
    const { port } = probe.address();
    await once(probe.close(), "close");
    const launcher = await start(t, { cdpPort: port, userDataDir: "~/chosen" });
    const { targetId } = await launcher.call("chrome_navigate", { url });
    assert.ok(existsSync(join(homedir(), "chosen", "Default")));
    const attacher = await start(t, { host: "127.0.0.1", port });
    assert.equal((await attacher.call("chrome_evaluate", { expression: "document.title", targetId })).value, "Site");
  });
});
