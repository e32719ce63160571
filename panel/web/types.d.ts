// The node's JSON, as toolgw/overview.go, toolgw/timeline.go and events/payloads.go define it.

export interface Overview {
  name: string;
  version: string;
  browser: {
    phase: "disconnected" | "connecting" | "connected" | "error";
    launched?: boolean;
    endpoint?: string;
    browserVersion?: string;
    connectedAt?: string;
    attempts: number;
    error?: string;
    hint?: string;
    lastDisconnect?: string;
  };
  lanes: Lane[];
  targets: Target[];
  settings: Settings;
  nodes?: FarmNode[];
  routes?: boolean;
  guest?: boolean;
}

export interface FarmNode {
  name: string;
  health: string;
  load: number;
  maxLanes: number;
  labels?: string[];
  error?: string;
}

export interface Lane {
  name: string;
  isolated?: boolean;
  targetId?: string;
  calls: number;
  running?: string;
  waiting?: number;
  node?: string;
}

export interface Target {
  id: string;
  type: string;
  title: string;
  url: string;
  lane?: string;
  node?: string;
  opener?: string;
  paused?: boolean;
  crashed?: boolean;
  recorded?: boolean;
  holder?: string;
  help?: { lane: string; message?: string; awaited?: boolean };
  asking?: { type: string; message?: string; defaultPrompt?: string };
}

export interface Settings {
  source: string;
  host: string;
  port: number;
  autoReconnect: boolean;
  reconnectDelaySeconds: number;
  typesafeKey: boolean;
  textModelKey: boolean;
  secrets: Record<string, string[]>;
}

export interface Option {
  index: number;
  label: string;
  selected?: boolean;
  disabled?: boolean;
}

export interface Picture {
  jpeg: string;
  width: number;
  height: number;
}

/** The fields of every kind of payload that the panel reads. */
export interface Payload {
  level?: string;
  text?: string;
  url?: string;
  line?: number;
  source?: string;
  stack?: { function?: string; url?: string; line: number; column: number }[];
  requestId?: string;
  method?: string;
  resourceType?: string;
  startedAt?: string;
  pending?: boolean;
  status?: number;
  statusText?: string;
  mimeType?: string;
  protocol?: string;
  size?: number;
  durationMs?: number;
  errorText?: string;
  requestHeaders?: Record<string, string>;
  responseHeaders?: Record<string, string>;
  redirects?: { method: string; url: string; status: number }[];
  timing?: Record<string, number>;
  tool?: string;
  caller?: string;
  args?: unknown;
  outcome?: string;
  elements?: Record<string, { label?: string; selector?: string }>;
  failed?: boolean;
  omitted?: number;
  assets?: number;
}

/** What chrome_timeline gives, or its failure. */
export interface Timeline {
  events?: (Payload & { seq: number; time?: string; followed?: (Payload & { seq: number; time: string; kind: string; type: string })[] })[];
  earlier?: boolean;
  error?: string;
  hint?: string;
}

export interface NodeEvent {
  time: string;
  kind: string;
  type: string;
  lane?: string;
  data: Payload;
}

/** A line of a table. A request or a call is one line, which holds its latest event. */
export interface Row {
  event: NodeEvent;
  /** Names a line of the timeline from one reading to the next. */
  key?: string;
  /** When it began, in milliseconds. */
  at: number;
  /** What a filter searches, in lower case. Made on first need. */
  haystack?: string;
}
