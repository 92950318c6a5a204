export const DAY_SECONDS = 86_400;

/** Whole days since 1970, in UTC. Prices change on these days. For the days that people see, use a `Calendar`. */
export function utcDayOf(epochSeconds: number): number {
  return Math.floor(epochSeconds / DAY_SECONDS);
}

/** The days of one time zone. A day is a date, counted from 1970-01-01, so the next one is always `day + 1`. */
export interface Calendar {
  isUtc: boolean;
  /** An unknown time, which is 0, is on day 0. */
  dayOf(epochSeconds: number): number;
  /** When a day starts, in seconds since 1970, or when its clocks show `clockSeconds` past midnight. */
  startOf(day: number, clockSeconds?: number): number;
}

export const UTC_CALENDAR: Calendar = {
  isUtc: true,
  dayOf: utcDayOf,
  startOf: (day, clockSeconds = 0) => day * DAY_SECONDS + clockSeconds,
};

function localStartOf(day: number, clockSeconds = 0): number {
  return new Date(1970, 0, 1 + day, 0, 0, clockSeconds).getTime() / 1000;
}

/** This machine's days, which daylight saving can make 23 or 25 hours long. It is quick for times on one day in a row. */
export function localCalendar(): Calendar {
  let [day, from, until] = [0, 0, 0];
  return {
    isUtc: false,
    startOf: localStartOf,
    dayOf(epochSeconds) {
      if (epochSeconds === 0) return 0;
      if (epochSeconds < from || epochSeconds >= until) {
        const date = new Date(epochSeconds * 1000);
        day = utcDayOf(Date.UTC(date.getFullYear(), date.getMonth(), date.getDate()) / 1000);
        [from, until] = [localStartOf(day), localStartOf(day + 1)];
      }
      return day;
    },
  };
}
