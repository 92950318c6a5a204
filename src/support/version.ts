/** Whether a version such as 2.1.358 is another or later. An unknown one is not. */
export function isAtLeast(version: string | undefined, least: string): boolean {
  const [own, wanted] = [version ?? '0', least].map((text) => text.split('.').map(Number));
  const differs = wanted.findIndex((part, i) => part !== own[i]);
  return differs < 0 || own[differs] > wanted[differs];
}
