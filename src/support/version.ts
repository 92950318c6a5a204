/** Whether a version such as 2.1.358 is `least` or later. False for an unknown version. */
export function isAtLeast(version: string | undefined, least: string): boolean {
  const [given, wanted] = [version ?? '0', least].map((text) => text.split('.').map(Number));
  const differs = wanted.findIndex((part, i) => part !== given[i]);
  return differs < 0 || given[differs] > wanted[differs];
}
