// The plugin's half in DSH's web GUI: a sidebar button and a Settings page, which both show the node's own panel.
// The host loads it as a classic script.
window.__ModuleLoader__.load({
  id: "dsh-cdp-node",
  factory(require) {
    const { createElement: h, Fragment, useEffect, useState } = require("react");
    const POLL_MS = 2000;
    /** @type {Record<string, Record<string, string>>} */
    const WORDS = {
      en: {
        browser: "Browser",
        close: "Close",
        connected: "connected",
        connecting: "connecting",
        disconnected: "not connected",
        error: "error",
        asking: "needs you",
      },
      zh: { browser: "浏览器", close: "关闭", connected: "已连接", connecting: "连接中", disconnected: "未连接", error: "出错", asking: "需要你协助" },
    };
    const STYLE = `
      .cdp-node-button { display: flex; align-items: center; gap: 8px; height: 42px; padding: 0 10px 0 8px; margin: 0 -2px; flex: 1;
        border: 0; border-radius: 12px;
        background: none; color: var(--dsw-alias-label-primary, inherit); font: inherit; font-size: 14px; white-space: nowrap; cursor: pointer }
      .cdp-node-button:hover { background: var(--dsw-alias-interactive-bg-hover, #8882) }
      .cdp-node-button.compact { flex: none; justify-content: center; width: 36px; height: 36px; padding: 0; margin: 0; border-radius: 50% }
      .cdp-node-button svg { flex: none; overflow: visible; --dot: #ef4444 }
      .cdp-node-button[data-phase=connected] svg { --dot: #22c55e }
      .cdp-node-button[data-phase=connecting] svg { --dot: #3b82f6 }
      .cdp-node-button[data-phase=disconnected] svg { --dot: #f59e0b }
      .cdp-node-button[data-phase=asking] { background: #f59e0b33 }
      .cdp-node-button[data-phase=asking] svg { --dot: #f59e0b }
      .cdp-node-dialog { width: min(1200px, 100vw - 48px); height: min(840px, 100vh - 48px); padding: 0; border: 0; border-radius: 16px; overflow: hidden;
        background: var(--dsw-alias-bg-layer-2, Canvas); color: var(--dsw-alias-label-primary, CanvasText) }
      .cdp-node-dialog[open] { display: flex; flex-direction: column }
      .cdp-node-dialog::backdrop { background: #0006 }
      .cdp-node-dialog form { display: flex; align-items: center; justify-content: space-between; padding: 6px 8px 6px 16px }`;

    const language = () => (document.documentElement.lang.startsWith("zh") ? "zh" : "en");
    const theme = () => (getComputedStyle(document.documentElement).colorScheme === "dark" ? "dark" : "light");
    /** @param {string} key */
    const word = (key) => WORDS[language()][key] ?? key;

    function usePhase() {
      const [phase, setPhase] = useState("disconnected");
      useEffect(() => {
        const leaving = new AbortController();
        const poll = async () => {
          if (leaving.signal.aborted) return;
          if (!document.hidden) {
            const state = await fetch("/cdp-node/state", { signal: leaving.signal })
              .then((response) => response.json())
              .catch(() => undefined);
            setPhase(state?.phase ?? "error");
          }
          setTimeout(poll, POLL_MS);
        };
        poll();
        return () => leaving.abort();
      }, []);
      return phase;
    }

    /** @param {{view?: string}} props */
    function Panel({ view }) {
      const query = new URLSearchParams({ lang: language(), theme: theme(), ...(view && { view }) });
      const style = { display: "block", flex: 1, width: "100%", height: "100%", minHeight: 320, border: 0 };
      return h("iframe", { title: word("browser"), src: `/cdp-node/panel/?${query}`, style });
    }

    /** @param {{onClose(): void}} props */
    function PanelDialog({ onClose }) {
      return h(
        "dialog",
        {
          className: "cdp-node-dialog",
          "aria-label": word("browser"),
          ref: (/** @type {HTMLDialogElement | null} */ dialog) => {
            if (dialog && !dialog.open) dialog.showModal();
          },
          onClose,
          // Its children cover all of it, so a click on the dialog itself is one on the backdrop.
          onClick: (/** @type {MouseEvent} */ event) => {
            if (event.target === event.currentTarget) onClose();
          },
        },
        h(
          "form",
          { method: "dialog" },
          word("browser"),
          h("button", { type: "submit", className: "cdp-node-button compact", "aria-label": word("close") }, "✕"),
        ),
        h(Panel, null),
      );
    }

    /** @param {{wide: boolean}} props */
    function SidebarButton({ wide }) {
      const [open, setOpen] = useState(false);
      const phase = usePhase();
      const title = `${word("browser")}: ${word(phase)}`;
      const icon = h(
        "svg",
        { width: 16, height: 16, viewBox: "0 0 16 16", "aria-hidden": true },
        h("path", { d: "M1.5 2.5h13v11h-13zM1.5 6h13", fill: "none", stroke: "currentColor", strokeWidth: 1.3, strokeLinejoin: "round" }),
        h("circle", { cx: 14, cy: 13, r: 3.5, style: { fill: "var(--dot)" } }),
      );
      const className = wide ? "cdp-node-button" : "cdp-node-button compact";
      return h(
        Fragment,
        null,
        h("style", null, STYLE),
        h(
          "button",
          { type: "button", className, title, "aria-label": title, "data-phase": phase, onClick: () => setOpen(true) },
          icon,
          wide && (phase === "asking" ? title : word("browser")),
        ),
        open && h(PanelDialog, { onClose: () => setOpen(false) }),
      );
    }

    return {
      inject: ["slots"],
      apply({ slots }) {
        /** @param {string} name @param {unknown} component @param {object} [entry] */
        const fill = (name, component, entry) => slots.inject(name, () => slots.register({ name, id: "cdp-node", order: 60, ...entry }, component));
        fill("sidebar.footer.action", SidebarButton);
        fill("settings.section", () => h(Panel, { view: "settings" }), { label: () => word("browser") });
      },
    };
  },
});
