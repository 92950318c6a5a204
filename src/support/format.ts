const trimmed = (value: number, digits: number): string => String(Number(value.toFixed(digits)));

/** 200000 as `200k`, and 1450 as `1.5k`. */
export function formatTokens(tokens: number): string {
  if (tokens >= 999_500_000) return `${trimmed(tokens / 1e9, 2)}B`;
  if (tokens >= 999_500) return `${trimmed(tokens / 1e6, tokens < 1e7 ? 2 : 0)}M`;
  if (tokens >= 1000) return `${trimmed(tokens / 1e3, tokens < 1e4 ? 1 : 0)}k`;
  return String(Math.round(tokens));
}

/** Rounds to `digits` and groups thousands. `Intl` would do it, but takes 10 ms to start. */
export function formatNumber(value: number, digits = 0): string {
  return value.toFixed(digits).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

export function formatUsd(usd: number, places?: number): string {
  const size = Math.abs(usd);
  const digits = places ?? (size > 0 && size < 0.095 ? 3 : size < 1000 ? 2 : 0);
  return `${usd < 0 ? '-' : ''}$${formatNumber(size, digits)}`;
}

export function formatPercent(percent: number): string {
  if (percent > 1e-6 && percent < 0.05) return '<0.1%';
  return `${trimmed(percent, Math.abs(percent) < 9.95 ? 1 : 0)}%`;
}

export function formatChange(percent: number): string {
  return Math.abs(percent) < 0.05 ? '0%' : `${percent > 0 ? '+' : ''}${formatPercent(percent)}`;
}

export function formatSeconds(seconds: number): string {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${trimmed(seconds / 3600, 1)} h`;
}

/** The date in UTC. For the date of a call, see `dateOf`. */
export function formatDay(epochSeconds: number): string {
  return new Date(epochSeconds * 1000).toISOString().slice(0, 10);
}

/** As `01-31 14:05`. */
export function formatMinute(epochSeconds: number, isUtc = true): string {
  const minutesBehind = isUtc ? 0 : new Date(epochSeconds * 1000).getTimezoneOffset();
  return new Date((epochSeconds - 60 * minutesBehind) * 1000).toISOString().slice(5, 16).replace('T', ' ');
}

export function plural(count: number, noun: string): string {
  const shown = Number.isInteger(count) || count >= 10 ? formatNumber(count) : trimmed(count, 1);
  return `${shown} ${noun}${shown === '1' ? '' : 's'}`;
}

/** The first few names, and how many more there are. */
export function listSome(names: readonly string[], most = 3): string {
  const rest = names.length - most;
  return names.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** Text from a file, made safe to show on one line: no control codes and no direction overrides. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, ' ');
}

/** A window as it is typed: `200k`, or in full where it is not round. */
export function formatWindow(window: number): string {
  if (window % 100 === 0 && window < 1e6) return `${window / 1000}k`;
  return window % 1e4 === 0 ? formatTokens(window) : String(window);
}

/** `claude-opus-5-6` as `Opus 5.6`. Any other id stays as it is. */
export function modelTitle(model: string): string {
  const [, family, version] = /^claude-([a-z]+)-(\d(?:-\d)?)$/.exec(model) ?? [];
  return family ? `${family[0].toUpperCase()}${family.slice(1)} ${version.replace('-', '.')}` : model;
}

/** `2027-01-03` as `3 Jan 2027`. */
export function formatDate(day: string): string {
  return new Date(day).toUTCString().slice(5, 16).replace(/^0/, '');
}

/** As `from 5 Dec to 3 Jan 2027`, or `on 3 Jan 2027`. */
export function formatDates({ from, to }: { from: string; to: string }): string {
  const isLong = Date.parse(to) - Date.parse(from) > 300 * 86_400_000;
  return from === to
    ? `on ${formatDate(to)}`
    : `from ${formatDate(from).slice(0, isLong ? undefined : -5)} to ${formatDate(to)}`;
}
