/**
 * Reads the drop-down list that is open. Given an index, it sets the focused one to that option instead.
 * @param {number} [index]
 */
// biome-ignore lint/correctness/noUnusedVariables: Chrome calls it.
function menu(index) {
  const MAX_OPTIONS = 2000;
  /** @type {any} */
  let at = document.activeElement;
  const focusedInside = () => (at?.shadowRoot ?? at?.contentDocument)?.activeElement;
  while (focusedInside()) at = focusedInside();
  if (at?.localName !== "select") return undefined;
  if (index === undefined) {
    // A base-select is drawn in the page, and so is in the picture.
    if (!at.matches(":open") || getComputedStyle(at).appearance === "base-select") return undefined;
    const shown = [...at.options].filter((option) => getComputedStyle(option).display !== "none").slice(0, MAX_OPTIONS);
    return shown.map((option) => ({
      index: option.index,
      label: option.label.slice(0, 200),
      selected: option.selected,
      disabled: option.matches(":disabled"),
    }));
  }
  if (index !== at.selectedIndex && at.options[index]?.matches(":enabled")) {
    at.selectedIndex = index;
    for (const type of ["input", "change"]) at.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
  }
  return undefined;
}
