import { confirmWindow, recordHistory } from './trigger.mjs';
import { newUser } from './user.mjs';

const VARIABLES = {
  ANTHROPIC_API_KEY: 'dummy',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  // It installs its plugin library at every start.
  npm_config_offline: 'true',
};
const CONFIG = `{
  // Comments and trailing commas are allowed here.
  "model": "anthropic/claude-opus-5-5",
  "share": "disabled",
  "snapshot": false,
}
`;

async function check(command) {
  const user = newUser();
  user.write('.config/opencode/opencode.jsonc', CONFIG);
  const driver = {
    profile: 'opencode',
    shell: (line) => ({ name: 'bash', input: { command: line, description: 'Prints a number' } }),
    isSummary: ({ tools }) => !tools?.length,
    start: (url) =>
      user.run(command, ['run', '--title', 'Numbers', 'Print some numbers.'], {
        ...VARIABLES,
        OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { anthropic: { options: { baseURL: `${url}/v1` } } } }),
      }),
  };
  await recordHistory(user, driver);
  await confirmWindow(user, driver, ['user', 'project']);
}

export const opencode = { package: 'opencode-ai', version: '1.19.5', command: 'opencode', check };
