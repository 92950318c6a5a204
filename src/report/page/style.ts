import { range } from 'd3-array';
import { MOST_COLUMNS, TABLE_WIDTHS } from './table.js';

/** Shows each row as its first cell, over the others with their headings. */
const cards = (table: string): string => `
${table}, ${table} tbody { display: block; }
${table} thead { position: absolute; clip-path: inset(50%); width: 1px; height: 1px; overflow: hidden; display: block; }
${table} tr { display: flex; flex-wrap: wrap; gap: 2px 10px; padding: 8px 0; border-bottom: 1px solid var(--line); }
${table} tbody td:nth-child(n) { flex: 0 1 var(--width); overflow-wrap: anywhere; padding: 0; border: 0; text-align: left; }
${table} tr td:empty, ${table} tr .bar { display: none; }
${table} tbody td:first-child { flex-basis: 100%; font-weight: 600; }
${table} td + td::before { content: attr(data-label); display: block; color: var(--quiet); font-size: 11px; }`;

const columnWidths = range(1, MOST_COLUMNS + 1).map((n) => `td:nth-child(${n}) { --width: var(--width-${n}); }`);
/** The page has a margin of 16 pixels on each side. */
const cardsWhenTooWide = TABLE_WIDTHS.map(
  (width) => `@media (max-width: ${width + 31}px) { ${cards(`.needs-${width}`)} }`,
);

export const STYLE = `
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2128; --quiet: #57606a; --line: #d8dee4; --card: #f6f8fa;
  --good: #116329; --bad: #b3261e; --band: #2da44e26; --series-0: #3b6fd4; --series-1: #d9820b; --series-2: #2f9e77;
  --series-3: #d1495b; --series-4: #8e6bd0; --series-5: #3fb3cf; --series-6: #96643c; --series-7: #e07fbb;
  --series-8: #8b949e; --series-9: #8f9b1f; --series-10: #35507a; }
@media screen and (prefers-color-scheme: dark) { :root { --paper: #11151b; --ink: #e6edf3; --quiet: #9da7b3; --line: #30363d;
  --card: #1a2029; --good: #56d364; --bad: #ff7b72; --band: #56d36424; --series-0: #6c9bf5; --series-1: #f0a43a;
  --series-10: #c3d2ec; } }
* { box-sizing: border-box; print-color-adjust: exact; -webkit-print-color-adjust: exact; }
body { margin: 0; background: var(--paper); color: var(--ink); font: 16px/1.5 system-ui, sans-serif; }
main { max-width: 800px; margin: 0 auto; padding: 28px 16px 56px; overflow-wrap: anywhere; }
h1 { margin: 0; color: var(--quiet); font-size: 14px; font-weight: 500; }
h2 { margin: 44px 0 0; font-size: clamp(22px, 6vw, 34px); line-height: 1.2; }
h2.long { font-size: clamp(13px, 4.2vw, 28px); }
.about + h2 { margin-top: 20px; }
h3 { margin: 32px 0 6px; font-size: 18px; }
p { margin: 4px 0; }
.lines { margin: 14px 0; }
.opening { font-size: clamp(17px, 4.4vw, 21px); line-height: 1.35; }
.opening p:first-child { font-weight: 600; }
.quiet { color: var(--quiet); font-size: 14px; }
.good { color: var(--good); }
.bad { color: var(--bad); }
.paste { display: grid; grid-template-columns: minmax(0, 1fr) auto; align-items: center; gap: 4px 12px; margin: 10px 0; }
.paste p { font-size: 14px; }
.paste pre { grid-column: 1 / -1; margin: 0; padding: 10px; border: 1px solid var(--line); border-radius: 6px; background: var(--card);
  font-size: clamp(11px, 3vw, 13px); white-space: pre-wrap; overflow-wrap: normal; overflow-x: auto; }
.copy { display: none; min-width: 84px; margin: 0; }
.scripted .copy { display: block; }
.chosen { color: var(--bad); font-size: 14px; }
.steps { margin: 0; padding: 0; list-style: none; }
.steps li + li { margin-top: 12px; padding-top: 8px; border-top: 1px solid var(--line); }
.step { display: flex; justify-content: space-between; gap: 16px; font-weight: 600; }
.step span { white-space: normal; }
.step strong { color: var(--good); white-space: nowrap; }
mark { margin-left: 6px; padding: 1px 8px; border-radius: 10px; background: var(--band); color: var(--good); font-weight: 600; white-space: nowrap; }
figure { margin: 0; }
figcaption { margin-top: 8px; }
figure svg { width: 100%; height: auto; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 14px; margin: 6px 0; padding: 0; list-style: none; font-size: 14px; }
.legend i { display: inline-block; width: 11px; height: 11px; margin-right: 5px; border-radius: 2px; }
.lead { margin-top: 18px; font-size: clamp(19px, 4.6vw, 23px); font-weight: 600; line-height: 1.25; }
p span, pre span, .day { white-space: nowrap; }
.findings { display: grid; gap: 8px; margin: 0; padding: 0; list-style: none; }
.findings li { display: grid; grid-template-columns: 7.5em 1fr; align-items: baseline; gap: 0 12px; padding: 10px 14px;
  border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.findings strong { font-size: 20px; white-space: nowrap; }
.findings code { grid-column: 2; color: var(--quiet); font-size: 13px; }
form h3 { margin: 0; color: var(--quiet); font-size: 14px; font-weight: 500; }
form { margin: 24px 0; padding: 16px; border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
#bill { margin: 0; font-size: 26px; font-weight: 700; font-variant-numeric: tabular-nums; }
.gauge { display: grid; grid-template-columns: auto 1fr; align-items: center; gap: 0 8px; color: var(--quiet); font-size: 12px; }
.gauge i { display: block; height: 10px; border-radius: 3px; background: var(--series-8); }
.gauge #after { background: var(--series-0); }
label { display: block; margin-top: 14px; }
label.switch { display: flex; align-items: center; gap: 10px; min-height: 44px; margin-top: 0; }
.switch input { flex: none; width: 24px; height: 24px; margin: 0; }
output { font-weight: 600; }
input[type=range], select { width: 100%; margin: 4px 0; font: inherit; }
input[type=range], select, button { min-height: 44px; }
input { accent-color: var(--series-0); }
select, button { padding: 5px 8px; font: inherit; font-size: 15px; text-overflow: ellipsis; }
button { margin-top: 12px; }
table { width: 100%; margin: 12px 0; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, .whole-words td { overflow-wrap: normal; }
th, td { padding: 5px 8px; border-bottom: 1px solid var(--line); text-align: left; }
th { color: var(--quiet); font-weight: 600; }
.number { text-align: right; }
td.number { white-space: nowrap; }
.number + :not(.number) { padding-left: 20px; }
.bar { width: 20%; }
.bar i { display: block; height: 10px; border-radius: 2px; background: var(--series-0); }
summary { padding: 12px 0; color: var(--quiet); font-size: 14px; cursor: pointer; }
:focus-visible { outline: 2px solid var(--series-0); outline-offset: 2px; }
.narrow { display: none; }
@media (max-width: 640px) { .wide, .bar { display: none; } .narrow { display: block; }
  table { font-size: 13px; } th, td { padding: 5px 4px; } .number + :not(.number) { padding-left: 10px; }
  .findings li { grid-template-columns: 1fr; } .findings code { grid-column: 1; } }
${columnWidths.join('\n')}
${cards('.cards')}
${cardsWhenTooWide.join('\n')}
@media print { button, .scripted .copy { display: none; } ::details-content { content-visibility: visible; }
  .paste pre { overflow-wrap: anywhere; } figure, form, tr, .paste, .steps li { break-inside: avoid; }
  h2, h3, summary { break-after: avoid; } }
`;
