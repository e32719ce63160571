// A table of any length: only the rows in sight exist.
/** @import { Row } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { h, keep, show } from "./dom.js";
import { update } from "./store.js";

/** As in views.css. */
const ROW_PX = 26;

export class Table {
  /** @type {Row | undefined} */
  selected;
  /** @type {Row[]} */
  #rows = [];
  /** It stays at the newest row until the person scrolls away. */
  #following = true;
  /** Where it is to be scrolled to, and where it last put itself. */
  #top = 0;
  #drawnTop = 0;
  #element = keep(h("div", { class: "rows", role: "listbox", tabindex: 0 }));

  constructor() {
    const element = this.#element;
    element.onscroll = () => {
      if (element.scrollTop === this.#drawnTop) return; // The table's own doing, which a key may have overtaken.
      this.#top = element.scrollTop;
      this.#drawnTop = -1;
      this.#following = element.scrollHeight - element.scrollTop - element.clientHeight < ROW_PX;
      update();
    };
    element.onkeydown = (event) => this.#move(event);
    new ResizeObserver(() => update()).observe(element);
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    const rows = this.#rows;
    const height = this.#element.clientHeight;
    const page = Math.floor(height / ROW_PX);
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Escape") this.select(undefined);
    if (!step) return;
    event.preventDefault();
    const from = this.selected ? rows.indexOf(this.selected) : Math.floor(this.#top / ROW_PX) + (step > 0 ? -1 : page);
    const index = Math.max(0, Math.min(rows.length - 1, from + step));
    this.#top = Math.min(index * ROW_PX, Math.max(this.#top, (index + 1) * ROW_PX - height));
    this.select(rows[index]);
  }

  /** @param {Row | undefined} row */
  select(row) {
    this.selected = row;
    this.#following &&= !row;
    update();
  }

  /**
   * @param {string} label @param {Row[]} rows
   * @param {(inSight: Row[]) => (row: Row) => {tone?: string, cells: Child[]}} describer
   */
  view(label, rows, describer) {
    this.#rows = rows;
    this.#element.ariaLabel = label;
    queueMicrotask(() => this.#draw(describer)); // Once it is in the page, and has a height.
    return this.#element;
  }

  /** @param {Parameters<Table["view"]>[2]} describer */
  #draw(describer) {
    const [element, rows] = [this.#element, this.#rows];
    const height = element.clientHeight;
    const end = Math.max(0, rows.length * ROW_PX - height);
    const top = this.#following ? end : Math.min(this.#top, end);
    const first = Math.floor(top / ROW_PX);
    const inSight = rows.slice(first, first + Math.ceil(height / ROW_PX) + 1);
    const describe = describer(inSight);
    const lines = inSight.map((row, i) => {
      const { tone = "", cells } = describe(row);
      const place = { "aria-posinset": first + i + 1, "aria-setsize": rows.length, "aria-selected": row === this.selected };
      return h("div", { id: `row-${first + i}`, class: "line", "data-tone": tone, role: "option", ...place, onclick: () => this.select(row) }, cells);
    });
    show(element, h("div", { role: "presentation", style: `height: ${rows.length * ROW_PX}px; padding-top: ${first * ROW_PX}px` }, lines));
    element.ariaActiveDescendantElement = element.querySelector("[aria-selected=true]");
    if (Math.abs(element.scrollTop - top) >= 1) element.scrollTop = top; // Setting it would end a smooth scroll.
    this.#top = element.scrollTop;
    this.#drawnTop = this.#top;
  }
}
