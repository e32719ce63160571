// One tool call: DSH's session goes in as headers, and the node's answer comes back as a DSH value.
/** @import { Attachments, Block, Context, Execution, Json, ModelResult } from "./types.js" */
/** @import { Link } from "./link.js" */
import { readText } from "./link.js";

const SCREENSHOT = "chrome_screenshot";

/**
 * @param {Context} ctx @param {Link} link @param {string} name @param {unknown} args @param {Execution} exec
 * @returns {Promise<Json>}
 */
export async function call(ctx, link, name, args, exec) {
  /** @param {unknown} sent @param {boolean} forModel */
  const post = async (sent, forModel) => {
    const headers = {
      "cdp-caller": "dsh",
      "cdp-lane": encodeURIComponent(exec.agent?.id ?? ""),
      "cdp-workdir": encodeURIComponent(exec.agent?.session?.header?.cwd ?? ""),
      "cdp-format": forModel ? "model" : "",
    };
    const response = await link.send({ method: "POST", path: `/v1/tools/${name}`, headers, body: JSON.stringify(sent), signal: exec.signal });
    return parse(await readText(response));
  };

  // A program, in code mode, wants every field as data. A model reads outlines and logs better as lines.
  if (name !== SCREENSHOT) return exec.parent ? post(args, false) : toValue(await post(args, true));

  const attachments = await attachmentsFor(ctx, exec);
  if (attachments) {
    const result = await post(args, true);
    const image = /** @type {ModelResult} */ (result).content?.find((block) => block.type === "image");
    if (!image) return toValue(result);
    const saving = attachments.saveImage({ data: Buffer.from(image.data, "base64"), mediaType: image.mimeType, name: "screenshot" });
    const attachment = await saving.catch(() => undefined); // The host has limits of its own; a file has none.
    if (attachment) return { ...toValue(result), attachment };
  }
  // The host passes malformed arguments on as text, which the node should see and refuse.
  return post(typeof args === "object" && !Array.isArray(args) ? { ...args, persist: true } : args, false);
}

/**
 * What the model sees of a value.
 * @param {unknown} _args @param {Json} value
 * @returns {Block[]}
 */
export function render(_args, { modelText, attachment, ...fields }) {
  const text = JSON.stringify(fields) + (modelText ? `\n${modelText}` : "");
  return attachment
    ? [
        { type: "text", text },
        { type: "image", attachment },
      ]
    : [{ type: "text", text }];
}

/** @param {Partial<ModelResult>} result @returns {Json} */
function toValue(result) {
  if (!result.content) return result; // The request itself was refused.
  const [fields, modelText] = result.content.flatMap((block) => (block.type === "text" ? [block.text] : []));
  return modelText ? { ...parse(fields), modelText } : parse(fields);
}

/** The host refuses a value that holds -0. @param {string} text */
function parse(text) {
  return /[:,[]\s*-0/.test(text) ? JSON.parse(text, (_key, value) => (value === 0 ? 0 : value)) : JSON.parse(text);
}

/**
 * The host's store, if the session's model is known to take images. Giving one to any other fails the turn.
 * @param {Context} ctx @param {Execution} exec
 * @returns {Promise<Attachments | undefined>}
 */
async function attachmentsFor(ctx, { agent, signal }) {
  const config = agent?.session?.requestHeader?.()?.config;
  const model =
    config &&
    (await ctx
      .get("llm")
      ?.resolveModelInfo(config.provider, config.model, signal)
      .catch(() => undefined));
  return model?.inputModalities?.includes("image") ? ctx.get("attachments") : undefined;
}
