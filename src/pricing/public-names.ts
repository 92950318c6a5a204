// What is known to be public in a model's id. Whatever is missing here is hidden, which is the safe side.

const GATEWAYS = `amazon-bedrock bedrock cerebras deepinfra fireworks fireworks_ai gemini github-copilot groq huggingface
  litellm litellm_proxy lmstudio ollama ollama_chat opencode openrouter together together_ai vertex_ai xai zai`;

/** It has every publisher in the price library, since a hidden id loses its price in an export. */
const PUBLISHERS = `01-ai aetherwiing agentica-org ai21 aion-labs alfredpros all-hands allenai alpindale amazon
  anthracite-org anthropic arcee-ai arliai austism baidu bytedance bytedance-research bytedance-seed canopylabs
  cloudflare codellama cognitivecomputations cohere deepcogito deepseek deepseek-ai eleutherai essentialai eva-unit-01
  featherless garage-baind google gryphe huggingfaceh4 ibm-granite inception inclusionai infermatic inflection jondurbin
  kwaipilot latitudegames liquid lmsys mancer meta meta-llama microsoft minimax minimaxai mistral mistralai moonshotai
  morph neversleep nex-agi nexusflow nothingiisreal nousresearch nvidia open-orca open-r1 openai openchat perceptron
  perplexity poolside prime-intellect pygmalionai qwen raifle rekaai relace sao10k scb10x shisa-ai snorkelai
  sophosympatheia steelskull stepfun switchpoint teknium tencent thedrummer thudm togethercomputer typesafe undi95
  upstage wizardlm writer x-ai xiaomi xwin-lm z-ai zai-org zero-one-ai`;

/** The words of the names that Azure suggests for a deployment, which are the models' own. */
const MODEL_WORDS = `ada astra audio babbage chat claude code codestral codex curie davinci deepseek ds embedding fable
  fast flash free glm gpt grok haiku instruct kimi large latest llama luna mai maverick max medium mini minimax mistral
  multimodal nano non opus oss phi plus preview pro realtime reasoning scout small sol sonnet spark terra text thinking
  turbo wizardlm`;
/** A version, size or date, such as `5`, `4o`, `v3`, `120b` or `8x22b`. */
const VERSION = /^[a-z]?\d+(x\d+)?[a-z]?$/;

const PUBLIC_FOLDERS = new Set(`${GATEWAYS} ${PUBLISHERS}`.split(/\s+/));
const PUBLIC_WORDS = new Set(MODEL_WORDS.split(/\s+/));

/** Whether all that stands before the last slash of a lower-case id names a gateway or a publisher. */
export function hasOnlyPublicFolders(id: string): boolean {
  const folders = id.replace('accounts/fireworks/models/', '').split('/').slice(0, -1);
  return folders.every((folder) => PUBLIC_FOLDERS.has(folder));
}

export function hasOnlyModelWords(name: string): boolean {
  return name.split(/[-.:_]/).every((word) => PUBLIC_WORDS.has(word) || VERSION.test(word));
}
