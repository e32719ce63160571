// Mounts the plugin on DSH's own tool and prompt services, in this process, with a node in a home of its own.
import { execFile } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import * as plugin from "../dsh/index.js";

const hostPackages = createRequire(new URL("../../.tools/dsh/node_modules/.pnpm/", import.meta.url));
const load = (name) => import(hostPackages.resolve(`@deepseek-ai/${name}`));
const [{ Context }, Prompt, Tools] = await Promise.all(["cordis", "dsh-system-prompt", "dsh-tools"].map(load));

/** A DSH without the plugin. */
export async function bareHost() {
  const root = new Context();
  await root.plugin(Prompt.default, {});
  await root.plugin(Tools.default, {});
  const home = mkdtempSync(join(homedir(), "node"));
  const binary = process.env.CDP_NODE_BIN;
  const env = { PATH: process.env.PATH, HOME: homedir(), CDP_NODE_HOME: home };
  let mounted;
  const execute = (name, args = {}, exec = {}) =>
    root.tools.execute({ callId: "call", name, arguments: args, signal: new AbortController().signal, agent: { id: "one" }, ...exec });
  return {
    root,
    home,
    execute,
    cli: async (...args) => (await promisify(execFile)(binary, args, { env })).stdout,
    address: () => JSON.parse(readFileSync(join(home, "node.json"), "utf8")),
    tools: () => root.tools.schemas().map((tool) => tool.name),
    prompt: async () => Prompt.renderPrompt(await root.systemPrompt.assemble()),
    async call(...args) {
      const result = await execute(...args);
      if (result.isError) throw new Error(result.error.message);
      return result.value;
    },
    /** Loads the plugin, or reloads it. */
    async load(config) {
      await mounted?.dispose();
      mounted = await root.plugin(plugin, { home, ...config });
    },
    unload: () => mounted?.dispose(),
    async close() {
      await mounted?.dispose();
      await this.cli("stop");
    },
  };
}
