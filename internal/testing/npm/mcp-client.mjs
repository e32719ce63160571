// Uses a node through the official MCP client, and prints what it got.
// Usage: node mcp-client.mjs stdio|http BINARY URL, with CDP_NODE_HOME set.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [kind, binary, url] = process.argv.slice(2);
const { http, token } = JSON.parse(readFileSync(`${process.env.CDP_NODE_HOME}/node.json`, "utf8"));
const transport =
  kind === "stdio"
    ? new StdioClientTransport({ command: binary, args: ["mcp"], env: process.env })
    : new StreamableHTTPClientTransport(new URL("/mcp", http), { requestInit: { headers: { Authorization: `Bearer ${token}` } } });
const client = new Client({ name: "test", version: "1" });
await client.connect(transport);
const call = (name, args, options) => client.callTool({ name, arguments: args }, undefined, { timeout: 30_000, ...options });

const seen = {
  instructions: client.getInstructions(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  navigate: await call("chrome_navigate", { url }),
  snapshot: await call("chrome_snapshot"),
  click: await call("chrome_click", { name: "Go" }),
  console: await call("chrome_console"),
  screenshot: await call("chrome_screenshot"),
  wrongType: await call("chrome_evaluate", { expression: 1 }),
  unknownTool: await call("chrome_fly"),
};
await call("chrome_evaluate", { expression: "for (;;);", timeoutMs: 120_000 }, { timeout: 500 }).catch(() => {});
seen.afterCancel = await call("chrome_evaluate", { expression: "1 + 1" });

const changed = new Promise((done) => client.setNotificationHandler(ToolListChangedNotificationSchema, () => done(true)));
execFileSync(binary, ["tools", "--groups", `raw=true,pdf=${kind === "stdio"}`]);
seen.listChanged = await Promise.race([changed, new Promise((done) => setTimeout(done, 30_000, false).unref())]);

await client.close();
console.log(JSON.stringify(seen));
