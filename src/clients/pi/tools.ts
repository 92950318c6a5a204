/** pi's tools. Subagents and the rest come from extensions. */
export const BUILT_IN_TOOLS: ReadonlySet<string> = new Set(`bash edit find grep ls powershell read write`.split(/\s+/));
