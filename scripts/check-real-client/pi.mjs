import { confirmWindow, recordHistory } from './trigger.mjs';
import { newUser } from './user.mjs';

const VARIABLES = { ANTHROPIC_API_KEY: 'dummy', PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1' };

async function check(command) {
  const user = newUser();
  user.write('.pi/agent/trust.json', { [user.cwd]: true });
  const driver = {
    profile: 'pi',
    shell: (line) => ({ name: 'bash', input: { command: line } }),
    isSummary: ({ tools }) => !tools?.length,
    start(url) {
      user.write('.pi/agent/models.json', { providers: { anthropic: { baseUrl: url } } });
      return user.run(command, ['-p', 'Print some numbers.'], VARIABLES);
    },
  };
  await recordHistory(user, driver);
  await confirmWindow(user, driver, ['user', 'project']);
}

export const pi = { package: '@earendil-works/pi-coding-agent', version: '1.11.0', command: 'pi', check };
