/**
 * Copies `this` into values that JSON can hold. Chrome's own copy gives {} for
 * nodes, dates, maps and errors, and fails on cycles.
 * @this {unknown}
 */
// biome-ignore lint/correctness/noUnusedVariables: Chrome calls it.
function plain() {
  /** @type {unknown[]} */
  const path = [];
  /** @param {any} value @returns {unknown} */
  const copy = (value) => {
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "function") return `[function ${value.name}]`;
    if (typeof value === "symbol" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
    if (typeof value !== "object" || value === null) return value;
    if (path.includes(value)) return "[circular]";
    if (path.length > 24) return {};
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (kind === "Window") return "[Window]";
    if (kind === "Error" || kind === "DOMException" || kind === "RegExp") return String(value);
    if (kind !== "Object" && typeof value.nodeType === "number") {
      const markup = value.outerHTML ?? value.nodeValue ?? value.nodeName;
      return markup.length > 300 ? `${markup.slice(0, 300)}…` : markup;
    }
    if (typeof value.toJSON === "function") value = value.toJSON();
    if (typeof value !== "object" || value === null) return value;
    path.push(value);
    const listed = Array.isArray(value) || (kind !== "Generator" && Symbol.iterator in value);
    const result = listed
      ? Array.from(value, copy)
      : Object.fromEntries(Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, copy(item)]])));
    path.pop();
    return result;
  };
  return copy(this);
}
