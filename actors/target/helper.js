// biome-ignore-all lint/performance/useDomNodeTextContent: what matters here is the text that a person sees.
/**
 * What only the page can measure. It runs once per document, in an isolated
 * world, where the page's scripts can neither see nor replace it. A method that
 * cannot go on returns a Problem; Go words the error and decides what follows.
 */
(() => {
  /** @typedef {{problem: string, detail?: string}} Problem */
  /** @typedef {{x: number, y: number}} Point */

  const GESTURE = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu"];
  const PICKED = ["date", "time", "datetime-local", "month", "week", "color", "range"];
  const UNTYPED = ["button", "submit", "reset", "image", "hidden"];
  const TOGGLES = ["checkbox", "switch", "radio", "menuitemcheckbox", "menuitemradio"];
  /** Where to bring an element, in turn: bars may lie over the middle and both ends. @type {[ScrollLogicalPosition, number][]} */
  const PLACES = [
    ["center", 0],
    ["end", 0],
    ["start", 0],
    ...[0.15, -0.15, 0.27, -0.27, 0.39, -0.39].map((shift) => /** @type {["center", number]} */ (["center", shift])),
  ];
  const MOTION = /(^|;)\s*(transform|translate|left|top|right|bottom|inset|margin[\w-]*)\s*:/;

  /** When the page, and each box that scrolls, last moved. @type {WeakMap<EventTarget, number>} */
  const scrolledAt = new WeakMap();
  /** @param {EventTarget | null} target */
  const noteScroll = (target) => scrolledAt.set(target instanceof Element ? target : document, performance.now());
  if (scrollX || scrollY) noteScroll(document);
  addEventListener("scroll", (event) => noteScroll(event.target), { capture: true, passive: true });

  /** @param {string} problem @param {string} [detail] @returns {Problem} */
  const fail = (problem, detail) => ({ problem, detail });
  /** @param {string} text */
  const fold = (text) => text.replace(/\s+/g, " ").trim();
  const scriptless = matchMedia("(scripting: none)");
  /** No timer fires in a document that may run no scripts, as in a sandbox. @param {number} ms @param {() => void} run */
  const after = (ms, run) => (scriptless.matches ? AbortSignal.timeout(ms).addEventListener("abort", run) : setTimeout(run, ms));
  /** @returns {Promise<void>} */
  const tick = () => new Promise((done) => after(0, done));
  /** A frame, or a timer where none is drawn. @returns {Promise<void>} */
  const frame = () =>
    new Promise((done) => {
      requestAnimationFrame(() => done());
      after(50, done);
    });

  /** @param {Element} el @returns {Element[]} The element and all above it, across shadow roots. */
  function lineage(el) {
    const all = [];
    for (let at = /** @type {any} */ (el); at; at = at.assignedSlot ?? at.parentElement ?? at.getRootNode().host) all.push(at);
    return all;
  }

  /** @param {Document | ShadowRoot | Element} scope @returns {(Document | ShadowRoot | Element)[]} */
  function roots(scope) {
    const all = [scope];
    if (scope instanceof Element && scope.shadowRoot) all.push(scope.shadowRoot);
    for (const root of all) for (const el of root.querySelectorAll("*")) if (el.shadowRoot) all.push(el.shadowRoot);
    return all;
  }

  /** @param {Document | Element} scope @param {string} selector */
  const queryDeep = (scope, selector) => roots(scope).flatMap((root) => [...root.querySelectorAll(selector)]);

  /** Lets a space in a selector cross into a shadow root. @param {string} selector */
  function queryAcross(selector) {
    const steps = selector.replace(/\s*([>+~])\s*(?![^[]*])/g, "$1").match(/(?:\[[^\]]*]|\([^)]*\)|\\.|[^\s])+/g) ?? [];
    if (steps.length < 2 || steps.some((step) => step.endsWith(","))) return [];
    /** @type {any[]} */
    let found = [document];
    try {
      for (const step of steps) found = [...new Set(found.flatMap((scope) => queryDeep(scope, step)))];
    } catch {
      return [];
    }
    return found;
  }

  /** @param {Element} el @returns {DOMRect[]} */
  function boxes(el) {
    if (getComputedStyle(el).visibility !== "visible") return [];
    const own = el.checkVisibility() ? [...el.getClientRects()].filter((r) => r.width > 0 && r.height > 0) : [];
    return own.length || getComputedStyle(el).display === "none" ? own : [...el.children].flatMap(boxes).slice(0, 5);
  }

  /** @param {Element} el */
  function describe(el) {
    const classes = [...el.classList].slice(0, 2).map((name) => `.${name}`);
    const text = fold(/** @type {HTMLElement} */ (el).innerText ?? "").slice(0, 60);
    return `<${el.localName}${el.id ? `#${el.id}` : classes.join("")}>${text && ` ${JSON.stringify(text)}`}`;
  }

  /** @param {any} el @returns {Element[]} */
  const labelsOf = (el) => [...(el.labels ?? [])];

  /** What takes a click at a point in el's place, or null if el does. @param {Element} el @param {Point} at */
  function coverAt(el, { x, y }) {
    const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
    const top = root.elementFromPoint?.(x, y);
    if (!top) return document.documentElement;
    const slotted = [el, ...el.querySelectorAll("slot")].flatMap((slot) => (slot instanceof HTMLSlotElement ? slot.assignedElements({ flatten: true }) : []));
    const mine = [el, ...labelsOf(el), ...slotted];
    if (lineage(top).some((above) => mine.includes(above))) return null;
    // Slotted text is reported as its host.
    if (lineage(el).includes(top) && top.getRootNode() !== root) {
      const under = root.elementsFromPoint(x, y).find((other) => other !== top);
      if (under && el.contains(under)) return null;
    }
    return top;
  }

  /** A point where a click reaches el as the page now lies. @param {Element} el @param {boolean} anywhere @returns {Point | Problem} */
  function reach(el, anywhere) {
    let problem = fail("not_visible", "it lies outside the viewport, and scrolling does not bring it in");
    for (const box of [el, ...labelsOf(el)].flatMap(boxes)) {
      const [left, top] = anywhere ? [Math.max(box.left, 0), Math.max(box.top, 0)] : [box.left, box.top];
      const [right, bottom] = anywhere ? [Math.min(box.right, innerWidth), Math.min(box.bottom, innerHeight)] : [box.right, box.bottom];
      const spots = anywhere ? [0.5, 0.15, 0.85] : [0.5];
      for (const point of spots.flatMap((v) => spots.map((h) => ({ x: left + (right - left) * h, y: top + (bottom - top) * v })))) {
        if (right - left >= 2 && bottom - top >= 2) Object.assign(point, { x: Math.round(point.x), y: Math.round(point.y) });
        if (right <= left || bottom <= top || point.x < 0 || point.y < 0 || point.x >= innerWidth || point.y >= innerHeight) continue;
        const cover = coverAt(el, point);
        if (!cover) return point;
        if (problem.problem !== "covered") problem = fail("covered", describe(cover));
      }
    }
    return problem;
  }

  /** Looks for movement only where there is a sign of it: the look costs two frames. @param {Element} el @returns {Promise<boolean>} */
  async function moving(el) {
    const restless = (/** @type {Element} */ at) => MOTION.test(at.getAttribute("style") ?? "") || at.getAnimations().some((a) => a.playState === "running");
    const scrolling = (/** @type {EventTarget} */ at) => performance.now() - (scrolledAt.get(at) ?? -Infinity) <= 100;
    if (![document, ...lineage(el).slice(1)].some(scrolling) && !lineage(el).some(restless)) return false;
    const place = () => JSON.stringify(el.getBoundingClientRect());
    const before = place();
    await frame();
    const between = place();
    await frame();
    return between !== before || place() !== before;
  }

  /** @param {Element} el @returns {Problem | undefined} */
  function unusable(el) {
    const off = (/** @type {Element} */ at) =>
      at.getAttribute("aria-disabled") === "true" || (at.matches(":disabled") && (at === el || at.localName !== "fieldset"));
    if (lineage(el).some(off) || (el instanceof HTMLLabelElement && el.control?.matches(":disabled"))) return fail("disabled", "it is disabled");
    if (lineage(el).some((at) => at.hasAttribute("inert"))) return fail("disabled", "it is inert");
  }

  /** @param {Element} el @returns {[Element, number, number][]} */
  const scrollPlaces = (el) => lineage(el).map((at) => [at, at.scrollLeft, at.scrollTop]);

  /**
   * Brings el to where a pointer can reach it. A failure leaves the scrolling as it was.
   * @param {Element} el @param {{enabled?: boolean, scroll?: boolean, patient?: boolean}} wants @returns {Promise<Point | Problem>}
   */
  async function locate(el, wants) {
    if (!el.isConnected) return fail("detached");
    const shown = [el, ...labelsOf(el)].find((part) => boxes(part).length);
    if (!shown) return fail("not_visible", "it is hidden or has no size");
    const problem = wants.enabled && unusable(el);
    if (problem) return problem;
    if (wants.patient && (await moving(shown))) return fail("moving");
    let found = wants.scroll ? fail("") : reach(el, false);
    const before = "problem" in found ? scrollPlaces(shown) : [];
    for (const [block, shift] of PLACES) {
      if (!("problem" in found)) return found;
      shown.scrollIntoView({ block, inline: "center", behavior: "instant" });
      const scroller = shift && (lineage(shown).find((at) => at !== shown && at.scrollTop > 0) ?? document.scrollingElement);
      if (scroller) scroller.scrollBy({ top: shift * scroller.clientHeight, behavior: "instant" });
      const next = reach(el, true);
      if (!shift || !("problem" in next)) found = next;
    }
    if (!("problem" in found)) return found;
    for (const [at, left, top] of before) at.scrollTo({ left, top, behavior: "instant" });
    return getComputedStyle(el).pointerEvents === "none" ? fail("disabled", "it takes no pointer events") : found;
  }

  /** What became of the last guarded gesture. @type {{seen: boolean, cover?: string, invalid: string[], watch: AbortController} | undefined} */
  let gesture;

  addEventListener(
    "invalid",
    (/** @type {any} */ { target }) => {
      if (gesture && gesture.invalid.length < 5) gesture.invalid.push(`${target.name || describe(target)}: ${target.validationMessage}`);
    },
    { capture: true },
  );

  /** The latest clicks on links with a download attribute, of which Chrome says nothing until the server answers. @type {Event[]} */
  let downloads = [];
  /** @type {any} */ (window).navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
    if (event.downloadRequest !== null) downloads = [...downloads.slice(-9), event];
  });
  /** Counts each once. @param {number} age Older ones, in ms, are not the action's. */
  const takeDownloads = (age) => downloads.splice(0).filter((event) => !event.defaultPrevented && performance.now() - event.timeStamp <= age).length;

  /** Watches the next gesture, and keeps it from the page if el has moved from under it. @param {Element} el */
  function guard(el) {
    gesture?.watch.abort();
    /** @type {NonNullable<typeof gesture>} */
    const mine = { seen: false, invalid: [], watch: new AbortController() };
    gesture = mine;
    const check = (/** @type {any} */ event) => {
      if (!event.isTrusted) return;
      if (!mine.seen) {
        const cover = el.isConnected ? coverAt(el, { x: event.clientX, y: event.clientY }) : document.documentElement;
        Object.assign(mine, { seen: true, cover: cover ? describe(cover) : undefined });
      }
      if (!mine.cover) return mine.watch.abort();
      event.preventDefault();
      event.stopImmediatePropagation();
    };
    for (const type of GESTURE) addEventListener(type, check, { capture: true, signal: mine.watch.signal });
    after(2000, () => mine.watch.abort()); // A gesture that never came must not cost a person their click.
  }

  /** The field that el stands for: itself, its label's control, or the one field inside it. @param {any} el @returns {any} */
  function control(el) {
    if (el.matches("input,select,textarea,body") || el.isContentEditable || TOGGLES.includes(el.role)) return el;
    const inside = queryDeep(el, "input:not([type=hidden]),select,textarea,[contenteditable]:not([contenteditable=false])");
    return el.control ?? (inside.length === 1 ? inside[0] : el);
  }

  /** @param {any} el */
  function kindOf(el) {
    if (el.localName === "select") return "select";
    if (el.localName === "textarea") return "text";
    if (el.localName !== "input") return el.isContentEditable || el.editContext ? "editor" : TOGGLES.includes(el.role) ? "toggle" : "none";
    if (el.type === "checkbox" || el.type === "radio") return "toggle";
    return el.type === "file" ? "file" : PICKED.includes(el.type) ? "picked" : UNTYPED.includes(el.type) ? "none" : "text";
  }

  /** @param {any} el */
  const isSecret = (el) => el.type === "password" || /\b(cc-(number|csc|exp)|\w+-password|one-time-code)/.test(el.getAttribute("autocomplete") ?? "");

  /** An editor's lines as a person counts them: innerText adds one after each paragraph and each empty line. @param {Element} el @returns {string[]} */
  function linesOf(el) {
    const isBlock = (/** @type {Node} */ node) => node instanceof Element && /^(block|list-item|flow-root)/.test(getComputedStyle(node).display);
    const textOf = (/** @type {any} */ node) =>
      node.localName === "br" ? "\n" : node instanceof Text ? node.data.replace(/\s*\n\s*/g, " ") : (node.innerText ?? "");
    const line = (/** @type {string} */ text) => text.replace(/\n$/, "");
    if (![...el.children].some(isBlock)) return [line(textOf(el))];
    const lines = [];
    let inline = "";
    for (const node of [...el.childNodes, null]) {
      if (node instanceof Element && getComputedStyle(node).display === "none") continue;
      if (node && !isBlock(node)) {
        inline += textOf(node);
        continue;
      }
      if (/[^ ]/.test(inline)) lines.push(line(inline));
      if (node instanceof Element) lines.push(...linesOf(node));
      inline = "";
    }
    return lines;
  }

  /** @param {any} el @returns {{kind: string, secret: boolean, value: unknown, focused: boolean}} */
  function read(el) {
    const kind = kindOf(el);
    let value = kind === "editor" ? linesOf(el).join("\n") : el.value;
    if (kind === "toggle") value = el.localName === "input" ? el.checked : el.ariaChecked === "true";
    if (kind === "file") value = [...el.files].map(({ name, size }) => ({ name, size }));
    if (kind === "select") value = el.multiple ? [...el.selectedOptions].map((o) => o.label) : (el.selectedOptions[0]?.label ?? "");
    return { kind, value, secret: isSecret(el), focused: hasFocus(el) };
  }

  /** @param {any} el */
  function hasFocus(el) {
    const active = el.getRootNode().activeElement;
    return active === el || Boolean(el.isContentEditable && active?.isContentEditable && active.contains(el));
  }

  /** @param {any} el @returns {Problem | undefined} */
  function untypeable(el) {
    if (!["text", "editor", "picked", "select"].includes(kindOf(el))) return fail("not_editable", `${describe(el)} takes no text`);
    if (el.readOnly || el.ariaReadOnly === "true") return fail("not_editable", "it is read-only");
  }

  /** Sets what has no keyboard path. A page's own hooks on value do not exist in this world. @param {Element} el @param {() => void} set */
  function announce(el, set) {
    /** @type {HTMLElement} */ (el).focus({ preventScroll: true });
    set();
    el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    el.dispatchEvent(new Event("change", { bubbles: true }));
  }

  /**
   * Has Chrome fire a text field's change event now, and not at the next action. Only leaving the field does
   * that; the page is not told of it, so that a list of suggestions stays open.
   * @param {any} el
   */
  function commit(el) {
    if (kindOf(el) !== "text" || !hasFocus(el)) return;
    const hush = new AbortController();
    const hide = (/** @type {any} */ event) => lineage(el).includes(event.target) && event.stopImmediatePropagation();
    for (const type of ["blur", "focusout", "focus", "focusin"]) addEventListener(type, hide, { capture: true, signal: hush.signal });
    el.blur();
    if (document.activeElement === document.body) el.focus({ preventScroll: true });
    hush.abort();
  }

  /** @param {HTMLSelectElement} el @param {string[]} wanted */
  function choose(el, wanted) {
    const all = [...el.options];
    const chosen = wanted.map(
      (text) =>
        all.find((o) => o.label === text) ?? all.find((o) => o.value === text) ?? all.find((o) => fold(o.label).toLowerCase() === fold(text).toLowerCase()),
    );
    const missing = wanted.find((_, i) => !chosen[i] || chosen[i].matches(":disabled"));
    const offered = all.filter((o) => !o.matches(":disabled")).slice(0, 30);
    if (missing !== undefined) return fail("option", `it offers no ${JSON.stringify(missing)}, but ${JSON.stringify(offered.map((o) => o.label))}`);
    if (!el.multiple && chosen.length !== 1) return fail("value", "it takes exactly one option");
    announce(el, () => {
      for (const option of all) if (el.multiple || chosen.includes(option)) option.selected = chosen.includes(option);
    });
    return { kind: "select", value: read(el).value };
  }

  /** Why a field cannot hold text, found on a copy so that the field stays as it is. @param {any} el @param {string} text */
  function misfit(el, text) {
    if (el.maxLength >= 0 && text.length > el.maxLength) return fail("value", `it takes at most ${el.maxLength} characters`);
    if (el.localName !== "input") return;
    if (/[\r\n]/.test(text)) return fail("value", "it takes a single line");
    if (el.type !== "number" && kindOf(el) !== "picked") return;
    const copy = el.cloneNode();
    copy.value = text;
    const same =
      el.type === "range" ? text !== "" && Number(copy.value) === Number(text) : el.type === "color" ? copy.value === text.toLowerCase() : copy.value || !text;
    /** @type {Record<string, string>} */
    const forms = {
      date: "2030-12-31",
      time: "23:59",
      "datetime-local": "2030-12-31T23:59",
      month: "2030-12",
      week: "2030-W52",
      color: "#ff8800",
      number: "12.5",
    };
    if (!same)
      return fail(
        "value",
        el.type === "range" ? `it takes ${el.min || 0} to ${el.max || 100} in steps of ${el.step || 1}` : `it takes a ${el.type} like ${forms[el.type]}`,
      );
  }

  /** @type {[Element, number, number][]} */
  let scrollers = [];

  return {
    tick,
    control,
    frames: () => frame().then(frame),

    /** The first match that shows, else the first. @param {string} selector */
    find(selector) {
      /** @type {Element[]} */
      let all;
      try {
        all = [...document.querySelectorAll(selector)];
      } catch {
        return "invalid";
      }
      const shows = (/** @type {Element} */ el) => boxes(el).length > 0;
      const near = all.find(shows);
      if (near) return near;
      all = queryDeep(document, selector);
      if (!all.length) all = queryAcross(selector);
      return all.find(shows) ?? all[0] ?? null;
    },

    /** @param {Element} el */
    shows: (el) => el.isConnected && boxes(el).length > 0,

    /** @param {string} text */
    hasText(text) {
      const has = (/** @type {any} */ el) => el?.checkVisibility?.() !== false && fold(el?.innerText ?? "").includes(fold(text));
      if (!innerWidth || !document.body?.checkVisibility()) return false;
      return has(document.body) || roots(document).some((root) => root instanceof ShadowRoot && [...root.children].some(has));
    },

    /** Resolves when the document changes, and soon in any case: not every change is a mutation. */
    changed: () =>
      new Promise((done) => {
        const finish = () => done(observer.disconnect());
        const observer = new MutationObserver(finish);
        after(50, finish);
        observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
      }),

    /** @param {Element} el @param {{enabled?: boolean, scroll?: boolean, patient?: boolean, guard?: boolean}} wants */
    async aim(el, wants) {
      const point = await locate(el, wants);
      if ("problem" in point) return point;
      if (wants.guard) guard(el);
      return { ...point, tag: el.localName, id: el.id, classes: el.getAttribute("class") ?? "" };
    },

    /** Carries a point out of the frame that owner holds. @param {HTMLElement} owner @param {Point} at @param {boolean} test */
    outOfFrame(owner, at, test) {
      const [box, style] = [owner.getBoundingClientRect(), getComputedStyle(owner)];
      const x = box.left + ((owner.clientLeft + Number.parseFloat(style.paddingLeft) + at.x) * box.width) / owner.offsetWidth;
      const y = box.top + ((owner.clientTop + Number.parseFloat(style.paddingTop) + at.y) * box.height) / owner.offsetHeight;
      if (!boxes(owner).length) return fail("not_visible", "its frame is hidden");
      if (test && (x < 0 || y < 0 || x >= innerWidth || y >= innerHeight)) return fail("not_visible", "its frame lies outside the viewport");
      const cover = test && coverAt(owner, { x, y });
      return cover ? fail("covered", describe(cover)) : { x, y };
    },

    /** @param {number} age The action's, in ms. */
    async reaction(age) {
      await tick();
      return { downloads: takeDownloads(age) };
    },

    /** @param {number} age */
    async verdict(age) {
      gesture?.watch.abort();
      await tick();
      return gesture?.cover ? fail("covered", gesture.cover) : { seen: gesture?.seen, invalid: gesture?.invalid, downloads: takeDownloads(age) };
    },

    /** Scrolls a point of the page into the viewport. @param {Point} at */
    reveal({ x, y }) {
      const page = document.scrollingElement ?? document.documentElement;
      const [left, top] = [scrollX + x, scrollY + y];
      if (left < 0 || top < 0 || left >= Math.max(page.scrollWidth, innerWidth) || top >= Math.max(page.scrollHeight, innerHeight)) return fail("outside");
      const by = (/** @type {number} */ at, /** @type {number} */ size) => (at < 0 || at >= size ? at - size / 2 : 0);
      scrollBy({ left: by(x, innerWidth), top: by(y, innerHeight), behavior: "instant" });
      return { x: left - scrollX, y: top - scrollY };
    },

    /** The corners of el, scrolled into view. @param {Element} el */
    corners(el) {
      if (!el.isConnected) return fail("detached");
      if (!boxes(el).length) return fail("not_visible", "it is hidden or has no size");
      el.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      const box = el.getClientRects().length ? el.getBoundingClientRect() : boxes(el)[0];
      return { from: { x: box.left, y: box.top }, to: { x: box.right, y: box.bottom } };
    },

    /** Notes where all that could scroll under el, or under a point, now is. @param {Element | null} el @param {Point | null} at */
    beforeScroll(el, at) {
      const centre = at ?? { x: innerWidth / 2, y: innerHeight / 2 };
      scrollers = scrollPlaces(el ?? document.elementFromPoint(centre.x, centre.y) ?? document.documentElement);
      return centre;
    },

    async afterScroll() {
      const places = () => scrollers.map(([at]) => [at.scrollLeft, at.scrollTop]).join();
      for (let still = 0, last = places(), left = 60; still < 3 && left > 0; left--) {
        await frame();
        [still, last] = [places() === last ? still + 1 : 0, places()];
      }
      const moved = scrollers.find(([at, left, top]) => at.scrollLeft !== left || at.scrollTop !== top)?.[0];
      return { scrolled: Boolean(moved), scrollX: Math.round(moved?.scrollLeft ?? scrollX), scrollY: Math.round(moved?.scrollTop ?? scrollY) };
    },

    /** The element with the focus, which may be the owner of a frame. @param {ShadowRoot | null} root */
    focused(root) {
      let at = (root ?? document).activeElement;
      while (at?.shadowRoot?.activeElement) at = at.shadowRoot.activeElement;
      return at;
    },

    /** @param {Element} el */
    focus(el) {
      const field = control(el);
      if (!el.isConnected) return fail("detached");
      field.focus();
      return unusable(field) ?? (hasFocus(field) ? {} : fail("not_editable", `${describe(field)} cannot take the focus`));
    },

    /** @param {Element} el @param {boolean} toEnd */
    beforeTyping(el, toEnd) {
      const field = control(el);
      if (!el.isConnected) return fail("detached");
      if (toEnd && hasFocus(field)) getSelection()?.modify("move", "forward", "documentboundary");
      return unusable(field) ?? untypeable(field) ?? read(field);
    },

    /** @param {Element} el @param {boolean} finished */
    async readBack(el, finished) {
      if (finished && el.isConnected) commit(control(el));
      await tick();
      return el.isConnected ? read(control(el)) : fail("detached");
    },

    host: () => (origin === "null" ? "" : new URL(origin).hostname),

    /**
     * Checks that a field can take a value. Text is left selected for Go to
     * replace and a toggle for Go to click; the rest is set here.
     * @param {Element} el @param {string[]} values @param {boolean} files
     */
    async beginFill(el, values, files) {
      const field = control(el);
      const [kind, text] = [kindOf(field), values[0] ?? ""];
      if (!el.isConnected) return fail("detached");
      if (kind === "none") return fail("not_editable", `${describe(field)} is not a form field`);
      if ((kind === "file") !== files) return fail("value", files ? "it is not a file input" : "it takes files, not a value");
      if (kind === "file") return unusable(field) ?? (values.length > 1 && !field.multiple ? fail("value", "it takes one file") : read(field));
      if (kind !== "select" && values.length !== 1) return fail("value", "it takes one value, not a list");
      if (kind === "toggle") return { ...read(field), radio: /radio/.test(field.type ?? field.role) };
      const place = await locate(field, { enabled: true });
      const problem = "problem" in place ? place : (untypeable(field) ?? (kind === "select" ? undefined : misfit(field, text)));
      if (problem) return problem;
      if (kind === "select") return choose(field, values);
      if (kind === "picked") announce(field, () => (field.value = text));
      else field.focus();
      if (kind === "text") field.select();
      if (kind === "editor") {
        getSelection()?.selectAllChildren(field);
        await frame(); // An editor learns of the selection from an event.
      }
      return read(field);
    },
  };
})();
