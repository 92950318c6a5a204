import type { PricedOption } from '../core/plan/recommendation.js';
import type { Profile } from '../core/replay/profile.js';
import type { TraceBuilder } from '../core/trace/builder.js';
import type { LogKind } from '../core/trace/trace.js';
import type { Source } from '../ingest/source.js';
import type { OpenTelemetryReader } from '../ingest/usage/otlp.js';
import type { ClientSettings } from '../settings/in-force.js';
import type { JsonObject } from '../support/json.js';

/** A call that is read, or counts that stand in a record of another kind, such as a tool's result. */
export type KnownUsage = 'call' | 'aside';

/** How to tell a person to make a change, in a client's own terms. */
export interface Wording {
  /** What to type or write to set a window. */
  window(window: number): string;
  /** A longer form to paste, such as part of a request. */
  snippet?(window: number): string;
  /** Anything else that setting it takes. */
  caveat?: string;
  /** What to paste for a priced option. Names are undefined where they may not be shown. */
  paste?(option: PricedOption): string | undefined;
}

export interface ClientProfile extends Profile {
  wording: Wording;
}

/** All that is particular to one client. The type makes a new one supply each part before it compiles. */
export interface Client {
  name: string;
  /** The first is the client's default. */
  profiles: readonly [ClientProfile, ...ClientProfile[]];
  /** For logs that name no client: the profile that is usual for a model, by name. */
  assumedProfile?(model: string): string;
  /** Whether it can run a model, when `--model` has several clients' logs to choose among. */
  runs(model: string): boolean;
  /** The full id behind one of its names for a model. */
  modelAliases: Readonly<Record<string, string>>;
  logs: readonly LogKind[];
  sources: readonly Source[];
  /** The newest major version that is followed. */
  newestMajor?: number;
  /** How it names its log files. */
  logName?: RegExp;
  /** Whether the start of a log states a newer format than the reader knows. */
  isNewerHeader?(start: string): boolean;
  /** What the token counts in a record of its logs are. Undefined where the reader doesn't know the record. */
  usageIn?(record: JsonObject): KnownUsage | undefined;
  /** Reads its events in OpenTelemetry logs, which one file can hold for several clients. */
  telemetry?: OpenTelemetryReader;
  /** Once every file is read, takes out usage that two files record under no shared id. */
  dropCopies?(builder: TraceBuilder): void;
  /** The tools that it comes with. The name of any other tool could identify someone. */
  builtInTools?: ReadonlySet<string>;
  /** Where it keeps its logs on this machine. */
  logPaths(): string[];
  /** Loaded on demand. Null for a client with no settings files. A profile can name the version whose rules apply. */
  settings: ((profile?: string) => Promise<ClientSettings>) | null;
}
