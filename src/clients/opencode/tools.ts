/** OpenCode's tools, with those of earlier versions. */
export const BUILT_IN_TOOLS: ReadonlySet<string> = new Set(
  `apply_patch bash batch codesearch edit glob grep invalid list lsp multiedit patch plan_enter plan_exit question read
  execute shell subagent skill task todoread todowrite webfetch websearch write`.split(/\s+/),
);
