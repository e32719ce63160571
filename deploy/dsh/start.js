// Finds the binary, and has it start or reuse the node.
/** @import { Address } from "./types.js" */
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { fileURLToPath } from "node:url";
import { Failure } from "./failure.js";

/** The binary gives up after a minute by itself. */
const START_LIMIT_MS = 70_000;
const GET_BINARY = "install the plugin's tarball for this platform, or put cdp-node on PATH, or name it in CDP_NODE_BIN or in the plugin's config as binary";

/** One that the user named is never replaced by another. @param {unknown} configured */
function findBinary(configured) {
  const named = configured || process.env.CDP_NODE_BIN;
  if (named) return String(named).replace(/^~(?=[/\\])/, homedir);
  const bundled = fileURLToPath(new URL(process.platform === "win32" ? "bin/cdp-node.exe" : "bin/cdp-node", import.meta.url));
  return existsSync(bundled) ? bundled : "cdp-node";
}

/** @param {string} text */
function parseAnswer(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * @param {unknown} config The plugin's. The binary checks it.
 * @returns {Promise<Address>}
 */
export function startNode(config) {
  return new Promise((resolve, reject) => {
    const binary = findBinary(Object(config).binary);
    const settings = JSON.stringify(config ?? {}, function (key, value) {
      return this === config && key === "binary" ? undefined : value;
    });
    const child = execFile(binary, ["start", "--dsh"], { timeout: START_LIMIT_MS, windowsHide: true }, (error, stdout, stderr) => {
      const answer = parseAnswer(stdout);
      if (answer?.http && answer.token) return resolve(answer);
      // A bundled binary is not on PATH, so a hint that names a command needs its place.
      if (answer?.error) return reject(new Failure(answer.code, answer.error, `${answer.hint ?? "try again"} (the program is ${binary})`));
      if (typeof error?.code === "string") return reject(new Failure("not_found", `cannot run ${binary}: ${error.code}`, GET_BINARY));
      const [said, hint] = stderr.trim().split("\nhint: ");
      reject(new Failure("node_lost", `${binary} did not start a node: ${said.slice(0, 2000) || "it gave no address"}`, hint ?? GET_BINARY));
    });
    // A program that exits without reading is reported above.
    child.stdin?.on("error", () => {}).end(settings);
  });
}
