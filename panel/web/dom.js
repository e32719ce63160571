// Builds and updates elements. Text is only ever set as text, so nothing from a page can become markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | EventListener | ((event: never) => unknown)>} Props */

/** @type {WeakMap<Node, Props>} */
const propsOf = new WeakMap();

/**
 * Makes an element. A prop is an attribute, or a handler such as onclick; key tells siblings apart.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Props} [props] @param {...(Child | Child[])} children
 */
export function h(tag, props = {}, ...children) {
  const element = document.createElement(tag);
  assign(element, props);
  childrenOf.set(element, nodes(children));
  return element;
}

/** Children wait here until their parent is shown, so that describing a view never moves a kept element. @type {WeakMap<Node, Node[]>} */
const childrenOf = new WeakMap();
/** @type {WeakSet<Node>} */
const kept = new WeakSet();

/** Marks an element that looks after itself: show places it, and leaves what it holds alone. @template {HTMLElement} E @param {E} element */
export function keep(element) {
  show(element, childrenOf.get(element) ?? []);
  kept.add(element);
  return element;
}

/** @param {(Child | Child[])[]} children */
const nodes = (children) => children.flat().flatMap((child) => (child instanceof Node ? child : child || child === 0 ? new Text(String(child)) : []));

/** @param {HTMLElement} element @param {Props} props */
function assign(element, props) {
  const before = propsOf.get(element) ?? {};
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (value === before[name] || name === "key") continue;
    if (name.startsWith("on")) Reflect.set(element, name, value ?? null);
    else if (name === "style") element.style.cssText = String(value ?? "");
    else if (name === "value" || name === "checked") Reflect.set(element, name, value ?? "");
    else if (value === undefined || (value === false && !name.startsWith("aria-"))) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  propsOf.set(element, props);
}

/** @param {Node} node */
const identity = (node) => (kept.has(node) ? node : `${node.nodeName} ${propsOf.get(node)?.key ?? propsOf.get(node)?.id ?? ""}`);

/**
 * Makes parent hold children. It changes what is there in place, so focus, selection and a click under way survive.
 * @param {Node} parent @param {...(Child | Child[])} children
 */
export function show(parent, ...children) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const pairs = nodes(children).map((wanted) => ({ wanted, node: spare.get(identity(wanted))?.shift() ?? wanted }));
  for (const node of [...spare.values()].flat()) node.remove();
  pairs.forEach(({ wanted, node }, index) => {
    if (node instanceof HTMLElement && !kept.has(node)) {
      show(node, childrenOf.get(wanted) ?? []);
      assign(node, propsOf.get(wanted) ?? {});
    } else if (node.nodeValue !== wanted.nodeValue) {
      node.nodeValue = wanted.nodeValue;
    }
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
}

/** @param {string} label @param {(click: MouseEvent) => unknown} onclick @param {Props} [props] */
export const button = (label, onclick, props) => h("button", { type: "button", onclick, ...props }, label);

/** Moves the focus once the page has been drawn anew. @param {string} selector */
export const focusSoon = (selector) => requestAnimationFrame(() => /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus());

/** What stands in for a view that has nothing to show. @param {string} title @param {string} [next] @param {...Child} actions */
export const empty = (title, next, ...actions) => h("div", { class: "empty", key: "empty" }, h("h2", {}, title), next && h("p", {}, next), actions);

/** @param {[string, Child][]} pairs Those without a value are left out. */
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.flatMap(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : [])),
  );
