// The DSH plugin. It offers what the node's catalog lists, and knows no schema or tool logic of its own.
// Nothing here may throw or reject into the host: either ends all of DSH.
/** @import { Catalog, Context } from "./types.js" */
import { setTimeout as sleep } from "node:timers/promises";
import { Link } from "./link.js";
import { servePanel } from "./route.js";
import { Toolbox } from "./tools.js";

export const name = "cdp-node";
export const inject = ["tools", "systemPrompt"];

/** How long DSH's boot waits for the node. The tools of a slower one appear when it is up. */
const BOOT_WAIT_MS = 15_000;

/**
 * With no node there is no catalog. This stands in, so that the model can learn why, and try again.
 * @type {Catalog}
 */
const UNAVAILABLE = {
  tools: [
    {
      name: "browser_status",
      description: "The browser tools could not start. Call this to try again; it gives the cause and the fix if they still cannot.",
      inputSchema: { type: "object", properties: {} },
    },
  ],
  prompt: "The browser tools (chrome_*, browser_*) could not start. If you need a browser, call browser_status, and pass its error and hint on to the person.",
};

/**
 * @param {Context} ctx
 * @param {unknown} [config] `binary`, and any of the node's settings. It has no schema, so only what the user set is passed on.
 */
export async function apply(ctx, config) {
  let prompt = "";
  /** @param {Catalog} catalog */
  const offer = (catalog) => {
    prompt = catalog.prompt;
    toolbox.offer(catalog.tools);
  };
  const link = new Link(config, offer);
  const toolbox = new Toolbox(ctx, link);
  // The node and its Chrome outlive the plugin, so a reload closes nothing.
  ctx.effect(() => () => link.close());

  // As a variable's value, the text is not read as a template.
  ctx.systemPrompt.variable("cdp_node_guide", () => prompt);
  ctx.systemPrompt.section({ name: "cdp-node:guide", order: 160, text: "{{cdp_node_guide}}" });
  ctx.inject(["webServer"], (web) => servePanel(web, link));

  const started = link.connect().address.catch((failure) => {
    if (link.closed) return;
    console.warn(`cdp-node: ${failure.message}\nhint: ${failure.hint}`);
    offer(UNAVAILABLE);
  });
  await Promise.race([started, sleep(BOOT_WAIT_MS, undefined, { ref: false })]);
}
