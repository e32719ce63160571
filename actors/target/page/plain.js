/**
 * Copies `this` into values that JSON can hold. Chrome's own copy gives {} for
 * nodes, dates, maps and errors, and fails on cycles. This runs among the page's
 * scripts, so it does without the methods of arrays, which old libraries replace.
 * @this {unknown}
 */
// biome-ignore lint/correctness/noUnusedVariables: Chrome calls it.
function plain() {
  const MAX_DEPTH = 24;
  const MAX_MARKUP = 300;
  /** @typedef {{value: object, depth: number, outer: Path} | null} Path */

  /** Reports whether toJSON is the value's own idea of itself, and not one that a library gave all arrays or objects. @param {any} value */
  function describesItself(value) {
    if (typeof value.toJSON !== "function") return false;
    let holder = value;
    while (holder && !Object.getOwnPropertyDescriptor(holder, "toJSON")) holder = Object.getPrototypeOf(holder);
    return holder === value || !holder || (!Array.isArray(holder) && Object.getPrototypeOf(holder) !== null);
  }

  /** The text that stands for a value with no useful members, or undefined. @param {any} value @param {string} kind */
  function textOf(value, kind) {
    if (kind === "Window") return "[Window]";
    if (kind === "Error" || kind === "DOMException" || kind === "RegExp") return String(value);
    if (kind === "Date") return Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString();
    if (kind === "Object" || typeof value.nodeType !== "number") return undefined;
    const markup = value.outerHTML ?? value.nodeValue ?? value.nodeName;
    return markup.length > MAX_MARKUP ? `${markup.slice(0, MAX_MARKUP)}…` : markup;
  }

  /** @param {any} value @param {string} kind @param {Path} path */
  function copyMembers(value, kind, path) {
    if (Array.isArray(value) || (kind !== "Generator" && Symbol.iterator in value)) {
      const items = [];
      for (const item of value) items[items.length] = copy(item, path);
      return items;
    }
    const members = Object.create(null);
    for (const key of Object.keys(value)) {
      const member = value[key];
      if (member !== undefined) members[key] = copy(member, path);
    }
    return members;
  }

  /** @param {any} value @param {Path} outer @returns {unknown} */
  function copy(value, outer) {
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "function") return `[function ${value.name}]`;
    if (typeof value === "symbol" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
    if (typeof value !== "object" || value === null) return value;
    for (let at = outer; at; at = at.outer) if (at.value === value) return "[circular]";
    const path = { value, depth: outer ? outer.depth + 1 : 0, outer };
    if (path.depth > MAX_DEPTH) return {};
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    const text = textOf(value, kind);
    if (text !== undefined) return text;
    const described = describesItself(value) ? value.toJSON() : value;
    return described === value ? copyMembers(value, kind, path) : copy(described, path);
  }

  return copy(this, null);
}
