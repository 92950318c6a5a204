import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const OUTPUT_TOKENS = 100;
let answers = 0;

function anthropicEvents({ model }, { prompt, cached, tool, text }) {
  const usage = {
    input_tokens: 0,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: prompt - cached,
    output_tokens: OUTPUT_TOKENS,
  };
  const [block, delta] = tool
    ? [
        { type: 'tool_use', id: `toolu_${answers}`, name: tool.name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(tool.input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ];
  const message = { id: `msg_${answers}`, type: 'message', role: 'assistant', model, content: [], usage };
  return [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: tool ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ];
}

function openaiEvents(_, { prompt, cached, tool, text }) {
  const item = tool
    ? { type: 'function_call', call_id: `call_${answers}`, name: tool.name, arguments: JSON.stringify(tool.input) }
    : { type: 'message', id: `msg_${answers}`, role: 'assistant', content: [{ type: 'output_text', text }] };
  const usage = {
    input_tokens: prompt,
    input_tokens_details: { cached_tokens: cached },
    output_tokens: OUTPUT_TOKENS,
    total_tokens: prompt + OUTPUT_TOKENS,
  };
  return [
    { type: 'response.created', response: { id: `resp_${answers}` } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id: `resp_${answers}`, usage } },
  ];
}

const ROUTES = { '/v1/messages': anthropicEvents, '/v1/responses': openaiEvents };

/**
 * Serves both APIs on loopback while `use` runs. `answer` gets each request's body, and gives the size of the context
 * that the client should see, with a tool to call or a text that ends the turn, and any headers to send.
 */
export async function withMockApi(answer, use) {
  const server = createServer(async (request, response) => {
    const eventsFor = request.method === 'POST' && ROUTES[request.url.split('?')[0]];
    if (!eventsFor) return response.writeHead(404).end();
    const body = await json(request);
    const { context = 1000, previous = 0, tool, text = 'Done.', headers } = answer(body) ?? {};
    const prompt = context - OUTPUT_TOKENS;
    answers++;
    response.writeHead(200, { 'content-type': 'text/event-stream', ...headers });
    for (const event of eventsFor(body, { prompt, cached: previous < prompt ? previous : 0, tool, text }))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    return await use(`http://127.0.0.1:${server.address().port}`);
  } finally {
    server.closeAllConnections();
    server.close();
  }
}
