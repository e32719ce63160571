// What the page knows, and the actions that more than one view has.
/** @import { Overview, Target } from "./types.js" */
import { Failure, PANEL, request } from "./api.js";
import { History } from "./history.js";

const query = new URLSearchParams(location.search);

export const state = {
  /** @type {"loading" | "open" | "lost" | "signedOut"} */
  link: "loading",
  /** Why a node that answers has nothing to show, as when it is cut off from its hub. @type {{error: string, hint?: string} | undefined} */
  refusal: undefined,
  /** @type {Overview | undefined} */
  node: undefined,
  /** The chosen tab, as last seen: its records can still be read once it has closed. @type {Target | undefined} */
  tab: undefined,
  tabClosed: false,
  /** The person chose the tab, so the panel does not move on by itself. */
  pinned: false,
  history: new History(),
  /** Where there is room for only one, the lists are shown and not the tab. */
  listOpen: false,
  settingsOpen: query.get("view") === "settings",
  /** live, console, network or timeline. */
  view: ["console", "network", "timeline"].find((view) => view === query.get("view")) ?? "live",
  /** By the part of the page that shows them. @type {Record<string, {busy?: boolean, done?: boolean, failure?: Failure}>} */
  actions: {},
  /** @type {{text: string, label: string, proceed: () => unknown} | undefined} */
  question: undefined,
};

export const changes = new EventTarget();

/** @param {Partial<typeof state>} [next] */
export function update(next) {
  Object.assign(state, next);
  changes.dispatchEvent(new Event("change"));
}

/** Runs what a control asks for, and keeps its outcome for the part of the page that has the control. @param {string} part @param {() => Promise<unknown>} work */
export async function act(part, work) {
  /** @type {(typeof state.actions)[string]} */
  const action = { busy: true };
  state.actions[part] = action;
  update();
  try {
    await work();
    action.done = true;
    setTimeout(() => {
      action.done = false;
      update();
    }, 2000);
  } catch (error) {
    action.failure = error instanceof Failure ? error : new Failure({ error: String(error), code: "node_lost" });
  }
  action.busy = false;
  update();
}

/** @param {Target | undefined} tab */
export const isMine = (tab) => tab?.holder === PANEL;

/** The lane that owns a tab, or else one that has selected it. @param {Target} tab */
export const laneOf = (tab) => tab.lane ?? state.node?.lanes.find((lane) => lane.targetId === tab.id)?.name;

/** @param {Target | undefined} tab */
function select(tab) {
  if (tab?.id !== state.tab?.id) {
    state.history = new History();
    delete state.actions.tab;
  }
  Object.assign(state, { tab, tabClosed: false });
}

/** @param {Target} tab */
export function choose(tab) {
  select(tab);
  update({ pinned: true, settingsOpen: false, listOpen: false });
}

/** Takes a new overview. Until the person chooses, the panel shows the tab that most wants looking at. @param {Overview} node */
export function receive(node) {
  const pages = node.targets.filter((target) => target.type === "page" && target.recorded);
  const present = node.targets.find((target) => target.id === state.tab?.id);
  const isNew = (/** @type {Target} */ tab) => !state.node?.targets.some((known) => known.id === tab.id && isMine(known));
  // A sign-in often goes on in a popup, and comes back when that closes.
  const popup = isMine(state.tab) && pages.find((tab) => isMine(tab) && (present ? tab.opener === present.id && isNew(tab) : tab.id === state.tab?.opener));
  const stays = state.pinned && (present || state.view !== "live");
  const next = popup || (stays ? present : (pages.find((tab) => tab.help) ?? present ?? pages.find((tab) => tab.lane) ?? pages[0]));
  if (next || !stays) select(next);
  else Object.assign(state, { tabClosed: true, tab: { ...state.tab, holder: undefined, help: undefined, asking: undefined } });
  update({ node, link: "open", refusal: undefined });
}

/** @param {Target} tab */
export function takeOver(tab) {
  state.view = "live";
  choose(tab);
  return act("tab", () => request("take", { panel: PANEL, targetId: tab.id }));
}

/**
 * Ends a hold, and answers the agent's request. Its buttons appear where Take over was, so the second half of a double click is no answer.
 * @param {Target} tab @param {MouseEvent} click
 */
export const handBack = (tab, click, decline = false) => click.detail < 2 && act("tab", () => request("handback", { panel: PANEL, targetId: tab.id, decline }));
