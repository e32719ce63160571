// The node's JSON, as toolgw/overview.go and events/payloads.go define it.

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
}

export interface Lane {
  name: string;
  isolated?: boolean;
  targetId?: string;
  calls: number;
  running?: string;
  waiting?: number;
}

export interface Target {
  id: string;
  type: string;
  title: string;
  url: string;
  lane?: string;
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
  dialog?: { message?: string };
  download?: { name: string; state: string };
  tool?: string;
  caller?: string;
  args?: unknown;
  outcome?: string;
}

export interface NodeEvent {
  time: string;
  kind: string;
  type: string;
  lane?: string;
  callId?: string;
  data: Payload;
}

/** A line of a table. A request or a call is one line, which holds its latest event. */
export interface Row {
  event: NodeEvent;
  /** When it began, in milliseconds. */
  at: number;
  /** What a filter searches, in lower case. Made on first need. */
  haystack?: string;
}
