import { InputError } from '../../support/errors.js';
import { suggest } from '../../support/suggest.js';

/** The names that each field goes by, best first, in lower case with only letters and digits. */
const FIELDS = {
  session: 'sessionid session conversationid conversation threadid thread chatid runid traceid',
  time: 'timestamp time datetime createdat created starttime startedat starttimeunixnano ts date',
  model: 'model modelname providedmodelname requestmodel modelid',
  input: 'prompttokens inputtokens uncachedinputtokens uncachedinput input prompt tokensin',
  cacheRead: `cachereadinputtokens inputtokensdetailscachedtokens prompttokensdetailscachedtokens
    inputtokendetailscacheread inputtokendetailsprioritycacheread inputtokendetailsflexcacheread
    inputcacheread inputcachedtokens inputtokenscached promptcachehittokens
    cachereadtokens cacheread cachereads cachedinputtokens cachedprompttokens cachedtokens cachedinput cached`,
  cacheWrite: `cachecreationinputtokens inputtokensdetailscachewritetokens prompttokensdetailscachewritetokens
    prompttokensdetailscachecreationtokens
    inputtokendetailscachecreation inputtokendetailsprioritycachecreation inputtokendetailsflexcachecreation
    inputcachecreation inputcachewrite inputtokenscachewrite
    cachecreationtokens cachecreation cachewriteinputtokens cachewritetokens cachewrite cachewrites`,
  cacheWrite5m: `cachecreationephemeral5minputtokens inputtokendetailsephemeral5minputtokens
    prompttokensdetailscachecreationtokendetailsephemeral5minputtokens inputcachecreation5m inputephemeral5minputtokens
    ephemeral5minputtokens cachecreation5mtokens cachewrite5mtokens cachewrite5m write5m`,
  cacheWrite1h: `cachecreationephemeral1hinputtokens inputtokendetailsephemeral1hinputtokens
    prompttokensdetailscachecreationtokendetailsephemeral1hinputtokens inputcachecreation1h inputephemeral1hinputtokens
    ephemeral1hinputtokens cachecreation1htokens cachewrite1htokens cachewrite1h write1h`,
  output: 'outputtokens completiontokens output completion tokensout',
  /** Langfuse leaves reasoning tokens out of `output`. Every other source includes them. */
  reasoning: 'outputreasoningtokens outputreasoning',
  webSearches: 'servertoolusewebsearchrequests websearchrequests websearches',
  id: 'messageid msgid responseid id',
  requestId: 'requestid',
  kind: 'kind calltype operationname',
  compaction: 'compaction iscompaction summary issummary',
  person: 'person userid user',
  provider: 'provider customllmprovider providername modelprovider system',
  tier: 'servicetier tier',
  speed: 'speed',
  region: 'inferencegeo',
  /** LiteLLM served the whole answer from its cache, so no call was billed. */
  answerCached: 'cachehit',
  /** DeepSeek logs the input less the cache reads, which adds nothing new. */
  ignore: 'promptcachemisstokens',
} as const;

export type Field = keyof typeof FIELDS;
export const COUNT_FIELDS = [
  'input',
  'cacheRead',
  'cacheWrite',
  'cacheWrite5m',
  'cacheWrite1h',
  'output',
  'reasoning',
  'webSearches',
] as const;
export const REQUIRED_FIELDS = ['session', 'time', 'model', 'input', 'output'] as const;

/** What a field's name may be nested in. */
const WRAPPER =
  /^(?:usagemetadata|usagedetails|usageobject|providedusagedetails|additionalusagevalues|tokenusage|usage|responsemetadata|response|metadata|attributes|genai|kwargs|data|body)/;

const NAMES = new Map(
  (Object.keys(FIELDS) as Field[]).flatMap((field) =>
    FIELDS[field].split(/\s+/).map((name, rank) => [name, { field, rank }] as const),
  ),
);

export interface FieldMatch {
  field: Field;
  /** Lower is better. */
  rank: number;
  name: string;
  /** The wrappers before the name. */
  container: string;
}

function plainName(header: string): string {
  return header.toLowerCase().replace(/[^a-z0-9]/g, '');
}

export function fieldNamed(header: string): FieldMatch | undefined {
  const whole = plainName(header);
  for (let name = whole, depth = 0; ; depth++) {
    const match = NAMES.get(name);
    if (match) return { ...match, rank: 10 * match.rank + depth, name, container: whole.slice(0, -name.length) };
    if (!WRAPPER.test(name)) return undefined;
    name = name.replace(WRAPPER, '');
  }
}

const spelt = (field: string): string => field.replace(/[A-Z]|\d\w/g, (part) => `_${part.toLowerCase()}`);

/** What `--columns` says, as plain names and their fields. */
export function givenColumns(columns = ''): Map<string, Field> {
  const fields = Object.keys(FIELDS) as Field[];
  const pairs = columns.split(',').filter((pair) => pair.trim() !== '');
  return new Map(
    pairs.map((pair) => {
      const [left, name = ''] = pair.split('=');
      const field = fields.find((one) => plainName(one) === plainName(left));
      if (!field)
        throw new InputError(`--columns: "${left.trim()}" is not a field. ${suggest(left, fields.map(spelt))}`);
      if (!name.trim())
        throw new InputError(`--columns: say which column holds ${left.trim()}, as ${left.trim()}=NAME.`);
      return [givenKey(name), field];
    }),
  );
}

/** Unlike a known name, a given one can be in any alphabet. */
export function givenKey(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}
