export interface SourceOptions {
  /** For a table of calls whose columns don't say whether input counts the cached tokens. */
  inputIncludesCache?: boolean;
  /** For a table or generic JSON: `field=name` pairs with commas between, where a name may be a dotted path. */
  columns?: string;
  /** An attribute of OpenTelemetry records, such as `department`, for an audit's `byGroup`. */
  groupBy?: string;
  /** Also read what came into each context, for cost by source. It takes longer. */
  sources?: boolean;
}

export type OnProgress = (bytesRead: number, bytesInAll: number) => void;

export interface ReadOptions extends SourceOptions {
  /** What relative paths are relative to. */
  cwd?: string;
  /** Keep what a large history's files hold in the user's cache folder, and read only those that have changed. */
  cache?: boolean;
  onProgress?: OnProgress;
}
