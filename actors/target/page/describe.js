/**
 * Names an element in a way that a later visit to the page is likely to keep.
 * @this {{find(selector: string): Element | string | null}} The helper.
 * @param {any} el
 * @returns {{name?: string, selector?: string, label: string}}
 */
// biome-ignore lint/correctness/noUnusedVariables: Chrome calls it.
function describe(el) {
  const MARKS = ["data-testid", "data-test", "data-cy", "id", "name", "aria-label", "placeholder"];
  const CONTROLS = "a,button,input,select,textarea,label,summary,option,[role],[aria-label],[title],[onclick],[tabindex]";
  // Frameworks make up ids such as :r1:, el-id-4821 and a3f9c2e1 anew on each load.
  const MADE_UP = /[:«]|\d{3}|^_r_|(?=[a-f]*\d)[\da-f]{8}/;
  /** @param {string | null | undefined} text */
  const fold = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  /** @param {any} at @param {string} name */
  const attribute = (at, name) => `[${name}="${at.getAttribute(name).replace(/["\\]/g, "\\$&")}"]`;
  /** @param {any} at @param {string} selector */
  const picksOnly = (at, selector) => {
    const all = at.getRootNode().querySelectorAll(selector);
    return all.length === 1 && all[0] === at;
  };

  /** @param {any} at @returns {string | undefined} A selector that needs no ancestor. */
  function marked(at) {
    const choice = at.matches("input[type=radio][value],input[type=checkbox][value]") ? attribute(at, "value") : "";
    return MARKS.filter((name) => /^.{1,100}$/.test(at.getAttribute(name) ?? "") && !(name === "id" && MADE_UP.test(at.id)))
      .map((name) => (name === "id" ? `#${CSS.escape(at.id)}` : CSS.escape(at.localName) + attribute(at, name) + (name === "name" ? choice : "")))
      .find((selector) => picksOnly(at, selector));
  }

  /** @param {any} at @returns {string} */
  function path(at) {
    const own = marked(at);
    const { host } = at.getRootNode();
    const twins = [...at.parentNode.children].filter((other) => other.localName === at.localName);
    const step = own ?? CSS.escape(at.localName) + (twins.length > 1 ? `:nth-of-type(${twins.indexOf(at) + 1})` : "");
    if (!own && at.parentElement && at !== document.body) return `${path(at.parentElement)} > ${step}`;
    return host ? `${path(host)} ${step}` : step;
  }

  if (!(el instanceof Element) || !el.isConnected) return { label: "" };
  const field = /** @type {any} */ (el);
  // What a field holds is the user's input, and is no part of its description.
  const pressable = el.matches("a[href],button,summary,[role=button],[role=link],[role=tab],[role=menuitem]");
  // biome-ignore lint/performance/useDomNodeTextContent: A name is the text that shows.
  const text = pressable ? fold(field.innerText) : "";
  const caption = [...(field.labels?.[0]?.childNodes ?? [])].filter((node) => !node.contains(el)).map((node) => node.textContent);
  const label = fold(el.getAttribute("aria-label") || caption.join("") || text || el.getAttribute("placeholder") || el.getAttribute("name")).slice(0, 80);

  /** @param {any} other */
  const saysTheSame = (other) =>
    [other.textContent, other.ariaLabel, other.title, other.value, other.placeholder].some((said) => typeof said === "string" && fold(said) === text);
  // Text is the accessible name only where nothing else adds to it.
  const textIsName = () =>
    text === label && text === fold(el.textContent) && !el.matches("[aria-labelledby]") && !el.querySelector("[alt],[aria-label],[aria-hidden],[title],title");
  // That it is unique can be known only in a page of one piece.
  const isUnique = () =>
    window === top &&
    !frames.length &&
    el.getRootNode() === document &&
    [...document.querySelectorAll(CONTROLS)].every((other) => other.contains(el) || el.contains(other) || !saysTheSame(other));
  if (text && !marked(el) && textIsName() && isUnique()) return { name: text, label };
  const selector = path(el);
  return this.find(selector) === el ? { selector, label } : { label };
}
