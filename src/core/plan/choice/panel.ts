import { bisectLeft, cumsum, range, rollup } from 'd3-array';

/** A larger team's plan is chosen on this many of its people, so that the search doesn't grow with the team. */
const PANEL_SIZE = 50;

/**
 * The positions of the people who stand for a team, each with what their costs are multiplied by. In a large team, each
 * seat stands for an equal part of the bill, so that a heavy user can hold several.
 */
export function panelOf(usdByPerson: readonly number[]): Map<number, number> {
  if (usdByPerson.length <= PANEL_SIZE) return new Map(usdByPerson.map((_, position) => [position, 1]));
  const cumulative = cumsum(usdByPerson);
  const seatUsd = cumulative[cumulative.length - 1] / PANEL_SIZE;
  const seats = range(PANEL_SIZE).map((seat) => bisectLeft(cumulative, (seat + 0.5) * seatUsd));
  return rollup(
    seats,
    (held) => (held.length * seatUsd) / usdByPerson[held[0]] || 1,
    (position) => position,
  );
}
