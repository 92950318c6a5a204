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

const VERSION_1 = {
  flags: [],
  shell: (line) => ({ name: 'bash', input: { command: line, description: 'Prints a number' } }),
  isSummary: ({ tools }) => !tools?.length,
};
const VERSION_2 = {
  // Otherwise it leaves a server running, which would keep the first run's settings.
  flags: ['--standalone'],
  shell: (line) => ({ name: 'shell', input: { command: line } }),
  summary: '## Objective\n- Print some numbers.',
  // The request continues the conversation, tools and all.
  isSummary: ({ messages }) => JSON.stringify(messages.at(-1)).includes('<template>'),
};

async function check(command, { flags, ...version }) {
  const user = newUser();
  user.write('.config/opencode/opencode.jsonc', CONFIG);
  const driver = {
    ...version,
    // compactsim has to find the version for itself.
    profile: 'opencode',
    start: (url) =>
      user.run(command, ['run', ...flags, '--title', 'Numbers', 'Print some numbers.'], {
        ...VARIABLES,
        OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { anthropic: { options: { baseURL: `${url}/v1` } } } }),
      }),
  };
  await recordHistory(user, driver);
  await confirmWindow(user, driver, ['user', 'project']);
}

// Both packages have a command called opencode, so each is run from its own folder.
export const opencode = {
  package: 'opencode-ai',
  version: '1.19.5',
  path: 'opencode-ai/bin/opencode.exe',
  check: (command) => check(command, VERSION_1),
};
export const opencode2 = {
  package: '@opencode/cli',
  version: '2.2.5',
  path: '@opencode/cli/bin/opencode.exe',
  check: (command) => check(command, VERSION_2),
};
