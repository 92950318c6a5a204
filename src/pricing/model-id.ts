import { entryOf } from '../support/collections.js';
import { hasOnlyModelWords, hasOnlyPublicFolders } from './public-names.js';

/** The same text is this many times as many tokens from Opus 4.7 on. */
const NEW_TOKENIZER_MULTIPLE = 1.35;

/** The families that their makers sell: the maker's name in the price library, and its prefix at other hosts. */
const MAKERS = [
  { family: /^claude-/, provider: 'anthropic', prefix: 'anthropic' },
  { family: /^(gpt-|o\d|codex-)/, provider: 'openai', prefix: 'openai' },
  { family: /^gemini-/, provider: 'google', prefix: 'google' },
  { family: /^deepseek-/, provider: 'deepseek', prefix: 'deepseek' },
  { family: /^glm-/, provider: 'zai', prefix: 'z-ai' },
  { family: /^kimi-/, provider: 'moonshotai', prefix: 'moonshotai' },
  { family: /^minimax-/, provider: 'minimax', prefix: 'minimax' },
  { family: /^grok-/, provider: 'x-ai', prefix: 'x-ai' },
];

/** Bedrock's regional profiles. Its global ones cost what Anthropic charges. */
export const REGIONAL_BEDROCK = 'aws';

/** Hosts that sell a subscription. What the maker's API would charge stands in for their price. */
export const FLAT_RATE = 'flat-rate';
/** Hosts with prices of their own, as gateways and clients spell them. Any other is taken to charge the maker's. */
const HOSTS: [spelling: RegExp, provider: string][] = [
  [/^github-copilot|^openai-codex$|^opencode-go$|-(coding|token)-plan|-coding(-cn)?$|^google-ai-ultra$/, FLAT_RATE],
  [/^openrouter$/, 'openrouter'],
  [/^azure/, 'azure'],
  [/^groq$/, 'groq'],
  [/^together/, 'together'],
  [/^fireworks/, 'fireworks'],
  [/^cerebras$/, 'cerebras'],
  [/^zhipuai/, 'zhipuai'],
];

export function makerOf(model: string): { provider: string; prefix: string } | undefined {
  return MAKERS.find(({ family }) => family.test(model));
}

export function hostNamed(name: string | undefined): string | undefined {
  return name ? HOSTS.find(([spelling]) => spelling.test(name.toLowerCase()))?.[1] : undefined;
}

/** Each may follow a gateway's prefix, as in `bedrock/arn:…` or `openai:ft:…`. */
const PRIVATE_IDS = [
  // ARNs, also as they are written in a URL.
  /\barn(:|%3a)/i,
  // Fine-tunes at OpenAI, old and new, and at Azure.
  /\bft:|[:.]ft-/i,
  // Resources in an account at Google, Azure, Fireworks or OpenRouter.
  /(^|[/:])(projects|endpoints|tunedmodels|subscriptions|deployments|accounts(?!\/fireworks\/))\/|@preset\//i,
  // Paths and URLs.
  /^[/~]|[/:]\/|\\|(^|[/:])(~|\.\.?)\/|[/:](home|users)\//i,
  // Files of weights.
  /\.(gguf|ggml|safetensors|bin|pth?|onnx|llamafile|ckpt)\b/i,
];

/** An ARN, a path, a cloud resource or a fine-tune, any of which can name an account or a person. */
function isPrivateResource(model: string): boolean {
  return PRIVATE_IDS.some((pattern) => pattern.test(model));
}

/** Whether an id, as `identify` gives it, could name someone. A plain name can't be told from a new model's, and shows. */
export function isPrivateModel(model: string): boolean {
  return isPrivateResource(model) || !hasOnlyPublicFolders(model.toLowerCase());
}

/** At Azure, a model goes by the name that its customer gave the deployment. */
const AZURE_DEPLOYMENT = /(?:^|[/:])azure[\w-]*[/:](?:.*\/)?([^/]+)$/;
const NAMED_AFTER_CLAUDE = /^claude-(?:opus|sonnet|haiku|fable)-\d(?:[-.]\d)?(?=-)/;

/** The name that prices are kept under. A deployment has `azure/` before it only so that it is known to be private. */
export function pricedName(id: string): string {
  return canonicalModel(id).replace(/^azure\//, '');
}

/** Cloud resources for a model that anyone can buy. A file that is named after such a model is not one. */
const ENDS_IN_PUBLIC_MODEL = /(\/publishers\/[^/]+\/models|:foundation-model|:inference-profile)\/[^/]+$/;
const PUBLIC_CLAUDE = /^claude-(opus|sonnet|haiku|fable|[\d.-])+$/;
/** Bedrock puts a region and the maker before a model, as in `us.openai.gpt-5.5`. */
const BEDROCK_ID =
  /^(?:([a-z-]+)\.)?((openai|amazon|deepseek|google|meta|minimax|mistral|moonshot(?:ai)?|nvidia|qwen|writer|zai)\.([a-z].*))$/;
/** Kimi's plan leaves out the family: `k3`, `k3-256k` and `k2p5` are Kimi K3 and K2.5. */
const KIMI_PLAN_ID = /^k([23])(?:[.pd](\d))?(?:-256k|-agent)?$/;

function kimiModel(id: string): string | undefined {
  const [, major, minor] = KIMI_PLAN_ID.exec(id) ?? [];
  const version = minor ? `${major}.${minor}` : major;
  return version && (version === '2.7' ? 'kimi-k2.7-code' : `kimi-k${version}`);
}

/** One name for a model, whether it came with `[1m]`, a snapshot date or a prefix, and the host that it names. */
export function identify(logged: string): { model: string; provider?: string } {
  const id = logged
    .trim()
    .toLowerCase()
    .replace(/\[1m\]$/, '');
  const parts = id.split('/');
  const host = parts.length > 1 ? hostNamed(parts[0]) : undefined;
  const claude = /(?:^|[./])(claude-[a-z0-9.-]+?)(?:[-@]\d{8})?(?:-v\d+(?::\d+)?)?$/.exec(id);
  const isPrivate = isPrivateResource(id);
  const deployment = isPrivate ? undefined : AZURE_DEPLOYMENT.exec(id)?.[1];
  if (deployment && !hasOnlyModelWords(deployment)) {
    const model = NAMED_AFTER_CLAUDE.exec(deployment)?.[0].replace('.', '-');
    return { model: model ?? `azure/${deployment}`, provider: 'azure' };
  }
  if (claude && (!isPrivate || PUBLIC_CLAUDE.test(claude[1]))) {
    // OpenRouter puts the version before the family, as Anthropic did up to 3.7.
    const model = claude[1].replaceAll('.', '-').replace(/^claude-([4-9](?:-\d)?)-([a-z]+)$/, 'claude-$2-$1');
    return { model, provider: /(?<!global\.)\banthropic\.claude-/.test(id) ? REGIONAL_BEDROCK : host };
  }
  const last = parts[parts.length - 1];
  if ((!isPrivate || ENDS_IN_PUBLIC_MODEL.test(id)) && parts[0] !== 'accounts') {
    const [, region, withMaker, maker, name] = BEDROCK_ID.exec(last) ?? [];
    if (maker === 'openai') return { model: name, provider: region === 'global' ? host : REGIONAL_BEDROCK };
    if (maker) return { model: withMaker, provider: REGIONAL_BEDROCK };
    const model = kimiModel(last) ?? last;
    if (makerOf(model)) return { model, provider: host };
  }
  if (deployment) return { model: deployment, provider: 'azure' };
  return { model: host ? parts.slice(1).join('/') : id, provider: host };
}

/** A model's id with its host, where the host bears on its price. */
export function hostedModel(provider: string | undefined, model: string): string {
  return hostNamed(provider) ? `${provider}/${model}` : model;
}

/** A plan asks about the same few names thousands of times. */
const canonicalNames = new Map<string, string>();

export function canonicalModel(model: string): string {
  return entryOf(canonicalNames, model, () => identify(model).model);
}

export function isClaude(model: string): boolean {
  return model.startsWith('claude-');
}

/** `claude-opus-4-7` and `gpt-4.7` both give 4.7. */
export function modelVersion(model: string): number | undefined {
  const [, major, minor] =
    /claude-\D*(\d+)(?:[-.](\d{1,2})(?!\d))?/.exec(model) ?? /(?:gpt|gemini|glm)-(\d+)(?:\.(\d+))?/.exec(model) ?? [];
  return major === undefined ? undefined : Number(`${major}.${minor ?? 0}`);
}

export function hasNewTokenizer(model: string): boolean {
  return isClaude(model) && (modelVersion(model) ?? Infinity) >= 4.7;
}

/** What a token count recorded on one model is multiplied by on another. Only Claude's change is known. */
export function tokenMultiple(from: string, to: string): number {
  if (!isClaude(from) || !isClaude(to) || hasNewTokenizer(from) === hasNewTokenizer(to)) return 1;
  return hasNewTokenizer(to) ? NEW_TOKENIZER_MULTIPLE : 1 / NEW_TOKENIZER_MULTIPLE;
}

/** A model's name without its version, as `claude-opus` or `gpt-sol`. */
export function familyOf(model: string): string {
  return model.replace(/-v?\d[\d.]*(?=-|$)/g, '');
}

/** The name of a model that is known only by its prices. */
export const CUSTOM_MODEL = 'custom';
