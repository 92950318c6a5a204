import type { Report, WriteOptions } from './model.js';

type Writer = (report: Report, options: WriteOptions) => string;

/** Loaded on demand, since the chart library alone takes longer to load than most jobs take. */
const WRITERS = {
  table: async (): Promise<Writer> => (await import('./writers/terminal.js')).writeTerminal,
  json: async (): Promise<Writer> => (await import('./writers/json.js')).writeJson,
  csv: async (): Promise<Writer> => (await import('./writers/csv.js')).writeCsv,
  markdown: async (): Promise<Writer> => (await import('./writers/markdown.js')).writeMarkdown,
  html: async (): Promise<Writer> => (await import('./page/html.js')).writeHtml,
};

export type OutputFormat = keyof typeof WRITERS;
export const OUTPUT_FORMATS = Object.keys(WRITERS) as OutputFormat[];

export async function writeReport(report: Report, format: OutputFormat, options: WriteOptions): Promise<string> {
  return (await WRITERS[format]())(report, options);
}
