import { confirmWindow, recordHistory } from './trigger.mjs';
import { newUser } from './user.mjs';

const configFor = (project) => `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false

[projects."${project}"]
trust_level = "trusted"
`;

async function check(command) {
  const user = newUser();
  user.write('.codex/config.toml', configFor(user.cwd));
  const driver = {
    profile: 'codex',
    shell: (line) => ({ name: 'exec_command', input: { cmd: line, login: false } }),
    isSummary: ({ input }) => JSON.stringify(input.at(-1)).includes('CHECKPOINT COMPACTION'),
    start: (url) =>
      user.run(command, [
        'exec',
        '-c',
        `model_providers.mock={name="mock",base_url="${url}/v1"}`,
        'Print some numbers.',
      ]),
  };
  await recordHistory(user, driver);
  await confirmWindow(user, driver, ['user', 'project']);
}

export const codex = { package: '@openai/codex', version: '0.177.4', command: 'codex', check };
