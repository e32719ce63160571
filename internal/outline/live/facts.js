/**
 * Lists what a DOM snapshot lacks, as rows of a kind and its elements. It gives
 * nothing if there is no row, which leaves no object to release.
 * @param {Record<string, boolean>} hasRole By tag, for the custom elements that were asked before.
 */
// biome-ignore lint/correctness/noUnusedVariables: Chrome calls it.
function facts(hasRole) {
  const MAX_CUSTOM = 1000;
  /** @type {[string, ...Element[]][]} */
  const rows = [];

  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  if (focused && (focused !== document.body || document.body.isContentEditable)) rows.push(["focused", focused]);

  const sampled = new Set();
  let customCount = 0;
  /** @param {Element} el */
  function noteCustom(el) {
    const tag = el.localName;
    if (hasRole[tag] === false || sampled.has(tag) || customCount >= MAX_CUSTOM) return;
    if (el.hasAttribute("role") || !el.matches(":defined") || !el.checkVisibility({ visibilityProperty: true })) return;
    if (!hasRole[tag] && el.closest("[aria-hidden=true], [inert]")) return;
    if (!hasRole[tag]) sampled.add(tag);
    customCount++;
    rows.push(["custom", el]);
  }

  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) {
    for (const box of root.querySelectorAll("input[type=checkbox]:indeterminate")) rows.push(["mixed", box]);
    for (const el of root.querySelectorAll('[aria-labelledby=""]')) rows.push(["labelled", el, ...(el.ariaLabelledByElements ?? [])]);
    // These common tags can have no shadow root; passing over them saves making an object for each.
    for (const el of root.querySelectorAll(":not(a, li, td, tr, input, button, img, option, svg, path)")) {
      if (el.shadowRoot) roots.push(el.shadowRoot);
      if (el.localName.includes("-")) noteCustom(el);
    }
  }
  return rows.length ? rows : undefined;
}
