/** Windows from 100k to 400k, in steps of 10k. */
export const WINDOWS = Array.from({ length: 31 }, (_, i) => 100_000 + 10_000 * i);

/** A cost that is least, at 2, where the window is `centre`. */
export const bowl = (centre) => (window) => centre / window + window / centre;

export const curve = (usdAt, { windows = WINDOWS, thrashes = () => false } = {}) => ({
  windows,
  usd: windows.map(usdAt),
  thrashes: windows.map(thrashes),
});

/** A table from each session's cost, given as a function of the window and the level of re-discovery. */
export function table(costs, { windows = WINDOWS, thrashes = () => false } = {}) {
  const atLevel = (level) => Float64Array.from(costs.flatMap((usdAt) => windows.map((window) => usdAt(window, level))));
  return {
    windows,
    sessions: costs.map((_, i) => i + 1),
    usd: { low: atLevel('low'), likely: atLevel('likely'), high: atLevel('high') },
    bills: windows.map((window) => ({ thrashes: Number(thrashes(window)) })),
  };
}
