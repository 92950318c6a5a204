/** The names that each field goes by, best first, in lower case with only letters and digits. */
const FIELDS = {
  session: 'sessionid session conversationid conversation threadid thread chatid runid traceid',
  time: 'timestamp time datetime createdat created starttime startedat ts date',
  model: 'model modelid modelname',
  input: 'prompttokens inputtokens uncachedinputtokens uncachedinput input prompt tokensin',
  cacheRead:
    'cachereadinputtokens inputtokensdetailscachedtokens prompttokensdetailscachedtokens cachereadtokens cacheread cachereads cachedinputtokens cachedprompttokens cachedtokens cachedinput cached',
  cacheWrite:
    'cachecreationinputtokens inputtokensdetailscachewritetokens prompttokensdetailscachewritetokens cachecreationtokens cachecreation cachewriteinputtokens cachewritetokens cachewrite cachewrites',
  cacheWrite5m:
    'cachecreationephemeral5minputtokens ephemeral5minputtokens cachecreation5mtokens cachewrite5mtokens cachewrite5m write5m',
  cacheWrite1h:
    'cachecreationephemeral1hinputtokens ephemeral1hinputtokens cachecreation1htokens cachewrite1htokens cachewrite1h write1h',
  output: 'outputtokens completiontokens output completion tokensout',
  id: 'messageid msgid responseid id',
  requestId: 'requestid',
  kind: 'kind calltype',
  compaction: 'compaction iscompaction summary issummary',
  person: 'person userid user',
  speed: 'speed',
  region: 'inferencegeo',
} as const;

export type Field = keyof typeof FIELDS;
export const TOKEN_FIELDS = ['input', 'cacheRead', 'cacheWrite', 'cacheWrite5m', 'cacheWrite1h', 'output'] as const;
const REQUIRED_FIELDS: Field[] = ['session', 'time', 'model', 'input', 'output'];
const DELIMITERS = [',', ';', '\t', '|'];
/** A title and notes may stand above the header. */
const MAX_HEADER_LINE = 30;

const NAMES = new Map(
  (Object.keys(FIELDS) as Field[]).flatMap((field) =>
    FIELDS[field].split(' ').map((name, rank) => [name, { field, rank }] as const),
  ),
);

export function plainName(header: string): string {
  return header
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '')
    .replace(/^usage/, '');
}

/** The position of each field among the headers. */
export function findColumns(headers: readonly string[]): Partial<Record<Field, number>> {
  const matches = headers.flatMap((header, position) => {
    const match = NAMES.get(plainName(header));
    return match ? [{ ...match, position }] : [];
  });
  return Object.fromEntries(matches.sort((a, b) => b.rank - a.rank).map(({ field, position }) => [field, position]));
}

export function missingFields(headers: readonly string[]): Field[] {
  const columns = findColumns(headers);
  return REQUIRED_FIELDS.filter((field) => columns[field] === undefined);
}

/** The header of a table of calls, if these lines have one. It may lack a field, which is then reported. */
export function findHeader(text: string): { line: number; delimiter: string } | undefined {
  for (const [line, content] of text.split(/\r\n?|\n/, MAX_HEADER_LINE).entries()) {
    if (/^\s*[{[]/.test(content)) return undefined;
    const delimiter = DELIMITERS.find((one) => missingFields(content.split(one)).length <= 2);
    if (delimiter) return { line, delimiter };
  }
  return undefined;
}

const HEAD_BYTES = 16_384;
const OPENING_BRACE = 123;

export function looksLikeTable(head: Buffer): boolean {
  return head[0] !== OPENING_BRACE && findHeader(head.toString('utf8', 0, HEAD_BYTES)) !== undefined;
}

/** Whether input counts the cached tokens, where a vendor's own field names settle it. */
export function includesCacheByName(inputHeader: string, cacheHeaders: readonly string[]): boolean | undefined {
  const input = plainName(inputHeader);
  const cache = cacheHeaders.map(plainName);
  if (input.startsWith('uncached')) return false;
  if (input === 'prompttokens' || cache.some((name) => name.includes('details'))) return true;
  const isAnthropic = cache.some((name) => /^cache(read|creation)inputtokens$/.test(name));
  return input === 'inputtokens' && isAnthropic ? false : undefined;
}
