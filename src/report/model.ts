import { max } from 'd3-array';
import type { ChoiceBills } from '../core/plan/switches.js';
import {
  formatChange,
  formatDay,
  formatMinute,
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
  dollars: (usd: number) => formatUsd(usd, 0),
  cents: (usd: number) => formatUsd(usd, 2),
  time: (epochSeconds: number) => (epochSeconds > 0 ? formatMinute(epochSeconds) : ''),
  day: (epochSeconds: number) => (epochSeconds > 0 ? formatDay(epochSeconds) : ''),
};

export interface Column {
  /** Its name in CSV. */
  key: string;
  /** Its heading. A column with none appears only in CSV. */
  label?: string;
  /** It rewords other columns, so CSV leaves it out. */
  isWording?: boolean;
  /** Text has none. */
  format?: keyof typeof NUMBER_FORMATS;
}

export interface Table {
  kind: 'table';
  title?: string;
  columns: Column[];
  rows: Record<string, Cell>[];
  /** The column to draw a bar for. */
  bar?: string;
  /** It stands among sentences, so a terminal sets it in from them. */
  isIndented?: boolean;
  /** A page folds it under its title. */
  isDetail?: boolean;
  /** The field of a row that a page shows as a badge beside its first cell. */
  badge?: string;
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
  type: 'lines' | 'stackedBars' | 'stackedAreas' | 'days' | 'peaks';
  x: { label: string; format: 'tokens' | 'count' | 'day'; log?: boolean };
  y: { label: string; format: 'tokens' | 'usd' | 'percent' };
  /** For bars, `x` is a position among `categories`. */
  series: Series[];
  categories?: string[];
  markers?: { x: number; label: string }[];
  /** Points to mark with a symbol. The legend explains each symbol by its `name`. */
  pins?: { x: number; y: number; symbol: string; name: string; text: string }[];
  band?: [number, number];
  /** The report has its figures in a table already. */
  isTabled?: boolean;
}

/** Something to type or paste, and where. */
export interface Paste {
  where: string;
  text: string;
}

/** Things to do, each with its own lines. Only HTML has them. */
export interface Steps {
  kind: 'steps';
  title: string;
  items: { figure?: string; text?: string; note?: string; pastes: Paste[] }[];
}

/** Controls over bills that were worked out beforehand. Only HTML has them. */
export interface Controls {
  kind: 'controls';
  /** `line` sets the window without a settings file. */
  windows: { tokens: number; label: string; note: string; thrashes: boolean; line?: Paste }[];
  /** Where each model has a window, the one that the slider moves. */
  model?: string;
  /** The position among `windows` to start from. */
  window: number;
  switches: { text: string; isOn: boolean }[];
  options: { text: string; pastes: Paste[] }[];
  /** What to put in a settings file: by the switches that are on, as bits, and then by window. */
  settings?: { where: string; texts: string[][] };
  /** The window in force, unless people have different ones. */
  current?: number;
  /** The windows that cost about the same as the advised one. */
  range: [number, number];
  /** What the amounts are, for the chart's axis. */
  measure: string;
  levels: (ChoiceBills & { text: string })[];
  /** What follows an amount. Without it, amounts are shares of the baseline, and are not shown. */
  unit?: string;
  /** The decimal places of an amount. */
  places: number;
}

/** Conclusions, each with the command that takes it further. */
export interface Findings {
  kind: 'findings';
  title: string;
  items: { figure: string; text: string; command: string }[];
}

export type Block =
  | Controls
  | Findings
  | Steps
  | { kind: 'lead'; text: string; aside?: string }
  | { kind: 'headline'; text: string; aside?: string; tone?: 'good' | 'bad' }
  | { kind: 'text'; title?: string; lines: string[]; quiet?: boolean; isLead?: boolean }
  /** A page shows `pastes`, if there are any, in place of the text. */
  | { kind: 'code'; title?: string; text: string; pastes?: Paste[] }
  | Table
  | Chart
  /** Detail that would push the answer off a terminal's screen. A page folds it under a `summary`. */
  | { kind: 'htmlOnly'; summary?: string; blocks: Block[] };

/** What every output format is written from. */
export interface Report {
  title: string;
  /** The JSON output. */
  data: object;
  blocks: Block[];
  /** The CSV output. */
  csv: Pick<Table, 'columns' | 'rows'>;
}

export interface WriteOptions {
  colour?: boolean;
}

export function shownColumns(table: Table): (Column & { label: string })[] {
  return table.columns.flatMap(({ label, ...column }) => (label === undefined ? [] : [{ ...column, label }]));
}

/** How long each row's bar is, from 0 to 1. */
export function barShares({ rows, bar = '' }: Table): number[] {
  const values = rows.map((row) => Math.max(0, Number(row[bar]) || 0));
  const longest = max(values) || 1;
  return values.map((value) => value / longest);
}

export function cellText(cell: Cell, format?: Column['format']): string {
  if (cell === undefined || cell === null) return '';
  if (typeof cell === 'boolean') return cell ? 'yes' : 'no';
  return typeof cell === 'number' && format ? NUMBER_FORMATS[format](cell) : printable(String(cell));
}

export type Line = string | false | undefined;

/** Lines, with the ones that don't apply left out. */
export function textBlock(lines: Line[], options: { title?: string; quiet?: boolean; isLead?: boolean } = {}): Block[] {
  const kept = lines.filter((line) => typeof line === 'string' && line !== '') as string[];
  return kept.length > 0 ? [{ kind: 'text', lines: kept, ...options }] : [];
}

export function tableBlock(table: Omit<Table, 'kind'>): Table[] {
  return table.rows.length > 0 ? [{ kind: 'table', ...table }] : [];
}
