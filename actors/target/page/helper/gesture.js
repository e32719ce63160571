// Watching that a whole click reaches its element, and keeping the page from seeing one that would land elsewhere.
import { controlAround, withStandIns } from "./controls.js";
import { boxes, describe, fail, fold, unusable } from "./dom.js";
import { coverAt, obstacleAt, topAt } from "./hit.js";
import { reaction } from "./reaction.js";
import { after } from "./time.js";
import { countOf } from "./witness.js";

/** @import { Point, Problem } from "./dom.js" */
/** @typedef {{count: number, button: string, resume?: boolean}} Click With resume, the page has seen the first press already. */

const PRESSES = ["pointerdown", "mousedown"];
const RELEASES = ["pointerup", "mouseup"];
const CLICKS = ["click", "auxclick"];
const MOVES = ["pointermove", "mousemove"];
/** A click that never came must not cost a person theirs for longer than this, in ms. */
const WATCH_TIME = 4000;

/** @param {Element} el */
const looksOf = (el) => `${el.localName} ${fold(el.textContent ?? "").slice(0, 200)}`;

/** @param {Element} el @param {Point} at */
function liesAt(el, { x, y }) {
  return withStandIns(el)
    .flatMap(boxes)
    .some((box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom);
}

/** @param {Element} el Whether it, or the control that it is a part of, shows its list or menu. */
const isOpen = (el) => Boolean(el.closest("[aria-expanded=true],select:open"));

class Watch {
  stop = new AbortController();
  presses = 0;
  clicks = 0;
  isDown = false;
  /** Whether the rest of the gesture is kept from the page. */
  blocking = false;
  /** What went wrong first: missed, moved, interrupted or partial. @type {{outcome: string, detail?: string} | undefined} */
  mishap;
  /** @type {Problem | undefined} */
  obstacle;

  /** @param {Element} el @param {Click} click */
  constructor(el, click) {
    this.el = el;
    this.click = click;
    this.looks = click.count > 1 ? looksOf(el) : "";
    this.wasOpen = isOpen(el);
    this.counted = countOf("pointerdown");
    for (const type of [...PRESSES, ...RELEASES, ...CLICKS, "dblclick", "contextmenu", ...(click.resume ? MOVES : [])]) {
      addEventListener(type, (event) => this.see(/** @type {MouseEvent} */ (event)), { capture: true, signal: this.stop.signal });
    }
    after(WATCH_TIME, () => this.stop.abort());
  }

  /** @param {MouseEvent} event */
  see(event) {
    if (!event.isTrusted) return;
    if (!this.blocking) this.judge(event);
    if (this.blocking) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else if (this.click.resume && this.clicks === 0 && [...MOVES, ...PRESSES].includes(event.type)) {
      event.stopImmediatePropagation();
      if (event.type === "mousedown") event.preventDefault(); // On pointerdown, this would also cost the page its mouseup.
    }
    if (!this.blocking && this.clicks >= this.click.count) this.stop.abort();
  }

  /** @param {MouseEvent} event */
  judge(event) {
    const at = { x: event.clientX, y: event.clientY };
    if (PRESSES.includes(event.type) && !this.isDown) {
      this.isDown = true;
      this.presses++;
      if (this.presses === 1) this.judgeFirstPress(at);
      else this.judgeLaterPress(at);
    } else if (RELEASES.includes(event.type) && this.isDown) {
      this.isDown = false;
      this.judgeRelease(at);
    } else if (CLICKS.includes(event.type) && this.clicks < this.presses) {
      this.clicks++; // A label passes its click on to its control, which makes no second one.
    }
  }

  /** @param {Point} at */
  judgeFirstPress(at) {
    this.obstacle = this.el.isConnected ? obstacleAt(this.el, at, true) : fail("detached");
    if (this.obstacle) this.block("missed");
    // A context menu opens on the press, and may take the release.
    else if (this.click.button === "right") this.clicks = this.click.count;
  }

  /** The first click of several may have redrawn the element, or laid something over it. @param {Point} at */
  judgeLaterPress(at) {
    if (!obstacleAt(this.el, at, true)) return;
    const top = topAt(document, at) ?? document.documentElement;
    if (!this.el.isConnected) {
      for (let successor = /** @type {Element | null} */ (top); successor; successor = successor.parentElement) {
        if (looksOf(successor) !== this.looks) continue;
        this.el = successor;
        return;
      }
    }
    const control = controlAround(top);
    const harmless = !control || control.contains(this.el) || control.matches(":read-write");
    if (liesAt(this.el, at) && harmless) this.mishap ??= { outcome: "interrupted", detail: `covered it with ${describe(top)}` };
    else this.block("partial", describe(control ?? top));
  }

  /** @param {Point} at */
  judgeRelease(at) {
    const { el } = this;
    const cover = coverAt(el, at);
    if (!el.isConnected || !withStandIns(el).some((part) => boxes(part).length)) {
      this.mishap ??= { outcome: "interrupted", detail: "removed or hid it" };
    } else if (cover && !liesAt(el, at) && this.presses === 1) {
      this.block("moved");
    } else if (cover) {
      this.mishap ??= { outcome: "interrupted", detail: `put ${describe(cover)} in its place` };
    } else if (unusable(el)) {
      this.mishap ??= { outcome: "interrupted", detail: "disabled it" };
    }
  }

  /** @param {string} outcome @param {string} [detail] */
  block(outcome, detail) {
    this.blocking = true;
    this.mishap = { outcome, detail };
  }

  /** @returns {{outcome: string, detail?: string}} */
  result() {
    if (this.blocking && this.mishap) return this.mishap;
    if (this.presses === 0) return { outcome: countOf("pointerdown") > this.counted ? "hidden" : "unseen" };
    const whole = !this.mishap && this.clicks >= this.click.count;
    // A list that opens on the press takes the rest of the click, also from a person.
    if (whole || isOpen(this.el) !== this.wasOpen) return { outcome: "reached" };
    return this.mishap ?? { outcome: "interrupted", detail: "kept the click from it" };
  }
}

/** @type {Watch | undefined} */
let watch;

/** Watches the next click, which is meant for el. @param {Element} el @param {Click} click */
export function watchClick(el, click) {
  watch?.stop.abort();
  watch = new Watch(el, click);
}

/** Ends the watch, and gives its outcome with the page's reaction. A press that missed gives its obstacle. */
export async function verdict() {
  watch?.stop.abort();
  const reacted = await reaction();
  return watch?.obstacle ?? { ...reacted, ...(watch?.result() ?? { outcome: "hidden" }) };
}
