// Makes each call on stdin through the plugin, mounted on DSH's own tool service, and prints its time and result.
import { createInterface } from "node:readline";
import { bareHost } from "../../deploy/testdata/mount.mjs";

const host = await bareHost();
await host.load({ home: process.env.CDP_NODE_HOME });
for await (const line of createInterface({ input: process.stdin })) {
  const { tool, args } = JSON.parse(line);
  const began = performance.now();
  const result = await host.execute(tool, args);
  const ms = performance.now() - began;
  console.log(JSON.stringify({ ms, text: result.content.map((block) => block.text).join("\n") }));
}
