import { iso, text } from './work.mjs';

const TOOLS = ['Read', 'Bash', 'Edit', 'Grep', 'Bash', 'Read', 'mcp__tracker__search'];
const SKILLS = Array.from({ length: 30 }, (_, i) => `skill-${i}`);

function usageOf({ read, write, output }) {
  const tokens = { input_tokens: 2, cache_creation_input_tokens: write, cache_read_input_tokens: read };
  const cache_creation = { ephemeral_1h_input_tokens: write, ephemeral_5m_input_tokens: 0 };
  return {
    ...tokens,
    output_tokens: output,
    server_tool_use: { web_search_requests: 0, web_fetch_requests: 0 },
    service_tier: 'standard',
    cache_creation,
    inference_geo: 'not_available',
    iterations: [{ ...tokens, output_tokens: output, cache_creation, type: 'message' }],
    speed: 'standard',
  };
}

function blocksOf({ id, output, endsTurn, chance }) {
  const name = TOOLS[Math.floor(chance * 1000) % TOOLS.length];
  const input = name === 'Read' ? { file_path: `/work/${id.slice(0, 2)}.ts` } : { command: text(output) };
  return [
    chance < 0.4 && { type: 'thinking', thinking: '', signature: id.repeat(Math.ceil(output / 6)) },
    (endsTurn || chance > 0.7) && { type: 'text', text: text(output >> 1) },
    !endsTurn && { type: 'tool_use', id: `toolu_${id}`, name, input },
  ].filter(Boolean);
}

/** A transcript: by bytes, about half tool results and a third answers. */
export function transcript({ id: sessionId, cwd, calls, uuid }) {
  const records = [];
  const add = (seconds, own) =>
    records.push({
      parentUuid: records.at(-1)?.uuid ?? null,
      isSidechain: false,
      ...own,
      uuid: uuid(),
      timestamp: iso(seconds),
      userType: 'external',
      entrypoint: 'cli',
      cwd,
      sessionId,
      version: '2.1.300',
      gitBranch: 'main',
    });
  const user = (seconds, content, more) => add(seconds, { type: 'user', message: { role: 'user', content }, ...more });
  const attach = (seconds, attachment) => add(seconds, { attachment, type: 'attachment' });
  const listing = SKILLS.map((name) => `- ${name}: ${text(200)}`).join('\n');
  user(calls[0].seconds, text(400));
  attach(calls[0].seconds, { type: 'skill_listing', content: listing, names: SKILLS });
  for (const call of calls) {
    const { id, seconds, endsTurn, compactedFrom: preTokens, chance } = call;
    if (preTokens) {
      add(seconds, { type: 'system', subtype: 'compact_boundary', compactMetadata: { trigger: 'auto', preTokens } });
      user(seconds, text(15_000), { isCompactSummary: true });
    }
    const head = { model: 'claude-opus-5-6', id: `msg_${id}`, type: 'message', role: 'assistant' };
    const tail = { stop_reason: endsTurn ? 'end_turn' : 'tool_use', stop_sequence: null, usage: usageOf(call) };
    for (const block of blocksOf(call))
      add(seconds, { message: { ...head, content: [block], ...tail }, requestId: `req_${id}`, type: 'assistant' });
    const content = text(3 * call.resultTokens);
    if (endsTurn) user(seconds, content);
    else user(seconds, [{ tool_use_id: `toolu_${id}`, type: 'tool_result', content }], { toolUseResult: { content } });
    if (chance < 0.3) attach(seconds, { type: 'hook_success', content: '', stdout: text(500) });
    if (chance > 0.5) add(seconds, { type: 'progress', data: { type: 'bash_progress', output: text(1400) } });
  }
  return records;
}
