import {
  formatChange,
  formatDay,
  formatNumber,
  formatPercent,
  formatSeconds,
  formatTokens,
  formatUsd,
  printable,
} from '../support/format.js';

export type Cell = string | number | boolean | null | undefined;

const NUMBER_FORMATS = {
  tokens: formatTokens,
  count: (count: number) => formatNumber(count, Number.isInteger(count) || count >= 100 ? 0 : 1),
  usd: formatUsd,
  usdChange: (usd: number) => `${usd > 0 ? '+' : ''}${formatUsd(usd)}`,
  percent: formatPercent,
  change: formatChange,
  seconds: formatSeconds,
  day: (epochSeconds: number) => (epochSeconds > 0 ? formatDay(epochSeconds) : ''),
};

export interface Column {
  /** Its name in CSV. */
  key: string;
  /** Its heading. A column with none appears only in CSV. */
  label?: string;
  /** Text has none. */
  format?: keyof typeof NUMBER_FORMATS;
}

export interface Table {
  kind: 'table';
  title?: string;
  columns: Column[];
  rows: Record<string, Cell>[];
  /** The column that a terminal draws a bar for. */
  bar?: string;
}

export interface Series {
  name: string;
  points: { x: number; y: number; low?: number; high?: number }[];
}

/** Only HTML draws charts. */
export interface Chart {
  kind: 'chart';
  title: string;
  caption?: string;
  type: 'lines' | 'stackedBars';
  x: { label: string; format: 'tokens' | 'count'; log?: boolean };
  y: { label: string; format: 'tokens' | 'usd' };
  /** For bars, `x` is a position among `categories`. */
  series: Series[];
  categories?: string[];
  markers?: { x: number; label: string }[];
  band?: [number, number];
}

export type Block =
  | { kind: 'headline'; text: string; aside?: string; tone?: 'good' | 'bad' }
  | { kind: 'text'; title?: string; lines: string[]; quiet?: boolean }
  | { kind: 'code'; text: string }
  | Table
  | Chart
  /** Detail that would push the answer off a terminal's screen. */
  | { kind: 'htmlOnly'; blocks: Block[] };

/** What every output format is written from. */
export interface Report {
  title: string;
  /** The JSON output. */
  data: object;
  blocks: Block[];
  /** The CSV output. */
  csv: Pick<Table, 'columns' | 'rows'>;
}

export function shownColumns(table: Table): (Column & { label: string })[] {
  return table.columns.flatMap(({ label, ...column }) => (label === undefined ? [] : [{ ...column, label }]));
}

export function cellText(cell: Cell, format?: Column['format']): string {
  if (cell === undefined || cell === null) return '';
  if (typeof cell === 'boolean') return cell ? 'yes' : 'no';
  return typeof cell === 'number' && format ? NUMBER_FORMATS[format](cell) : printable(String(cell));
}

/** Lines, with the ones that don't apply left out. */
export function textBlock(
  lines: (string | false | undefined)[],
  options: { title?: string; quiet?: boolean } = {},
): Block[] {
  const kept = lines.filter((line) => typeof line === 'string' && line !== '') as string[];
  return kept.length > 0 ? [{ kind: 'text', lines: kept, ...options }] : [];
}

export function tableBlock(table: Omit<Table, 'kind'>): Table[] {
  return table.rows.length > 0 ? [{ kind: 'table', ...table }] : [];
}
