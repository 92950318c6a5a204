import { range } from 'd3-array';

const SCAN_STEPS = 32;
const HALVINGS = 24;

/** Even steps, and steps in even ratio, so that a narrow stretch near the low end is not passed over. */
function scanPoints(from: number, to: number): number[] {
  const least = Math.max(from, to / 1000);
  const shares = range(1, SCAN_STEPS).map((step) => step / SCAN_STEPS);
  const inner = shares.flatMap((share) => [from + (to - from) * share, least * (to / least) ** share]);
  return [from, ...inner.filter((point) => point > from).sort((a, b) => a - b), to];
}

/** Every value in a range at which a test changes its answer, ascending. */
export async function crossingsOf(
  test: (value: number) => Promise<boolean>,
  from: number,
  to: number,
): Promise<number[]> {
  const points = scanPoints(from, to);
  const crossings: number[] = [];
  let answer = await test(from);
  for (let i = 1; i < points.length; i++) {
    let [low, high] = [points[i - 1], points[i]];
    if ((await test(high)) === answer) continue;
    for (let halving = 0; halving < HALVINGS; halving++) {
      const middle = (low + high) / 2;
      if ((await test(middle)) === answer) low = middle;
      else high = middle;
    }
    crossings.push(high);
    answer = !answer;
  }
  return crossings;
}
