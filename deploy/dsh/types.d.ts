// The parts of DSH that the plugin uses, and the node's wire forms.
import type { IncomingMessage, ServerResponse } from "node:http";

export type Json = Record<string, unknown>;
export type Block = { type: "text"; text: string } | { type: "image"; attachment: unknown };

export interface Execution {
  signal: AbortSignal;
  /** Set when a program makes the call, in code mode. */
  parent?: unknown;
  agent?: {
    id?: string;
    session?: { header?: { cwd?: string }; requestHeader?(): { config?: { provider: string; model: string } } | undefined };
  };
}

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: Json;
  output: { schema: Json; render(args: unknown, value: Json): Block[] };
  timeoutMs: number;
  isConcurrencySafe(): boolean;
  execute(args: unknown, exec: Execution): Promise<Json>;
}

export interface Attachments {
  saveImage(image: { data: Uint8Array; mediaType: string; name: string }): Promise<Json>;
}

interface OptionalServices {
  attachments: Attachments;
  llm: { resolveModelInfo(provider: string, model: string, signal: AbortSignal): Promise<{ inputModalities?: string[] }> };
  connection: { requestRejection?(request: IncomingMessage): number | undefined };
}

export interface Context {
  tools: { register(tool: ToolDefinition): () => void };
  systemPrompt: {
    variable(name: string, value: () => string): void;
    section(section: { name: string; order: number; text: string }): void;
  };
  webServer: { register(route: { kind: "prefix"; path: string; handler(request: IncomingMessage, response: ServerResponse): void }): () => void };
  get<Name extends keyof OptionalServices>(name: Name): OptionalServices[Name] | undefined;
  inject(services: string[], use: (ctx: Context) => void): void;
  effect(start: () => () => void): void;
}

export interface Address {
  http: string;
  token: string;
}

export interface Listing {
  name: string;
  description: string;
  inputSchema: Json;
}

export interface Catalog {
  tools: Listing[];
  prompt: string;
}

export interface ModelResult {
  content: ({ type: "text"; text: string } | { type: "image"; data: string; mimeType: string })[];
}

export interface React {
  Fragment: unknown;
  createElement(type: unknown, props: Json | null, ...children: unknown[]): unknown;
  useState<T>(initial: T): [T, (value: T) => void];
  useEffect(effect: () => (() => void) | undefined, dependencies: unknown[]): void;
}

export interface ClientContext {
  slots: { inject(slot: string, use: () => void): void; register(entry: Json, component: unknown): void };
}

declare global {
  interface Window {
    __ModuleLoader__: {
      load(module: { id: string; factory(require: (name: "react") => React): { inject: string[]; apply(ctx: ClientContext): void } }): void;
    };
  }
}
