import type { Found } from '../../../settings/in-force.js';
import { finderOver, type KeyPaths, type SettingsLayer, strongestOf } from '../../../settings/layers.js';
import type { Surroundings } from '../../../settings/surroundings.js';
import { booleanOf, objectOf } from '../../../support/json.js';

/** Adds Claude Code's rules to the usual look-up: variables, and a note for each value that it silently ignores. */
export class Lookup {
  readonly ignored: string[] = [];
  readonly overridden: string[] = [];

  constructor(
    private readonly layers: readonly SettingsLayer[],
    private readonly shell: Surroundings['env'],
  ) {}

  /** A file's `env` beats the shell, and an empty value unsets. */
  variable(name: string): Found<string> | undefined {
    const places = [
      ...this.layers.map(({ origin, values }) => ({ origin, raw: objectOf(values.env)[name] })),
      { origin: 'the environment', raw: this.shell[name] },
    ];
    const set = places
      .filter(({ raw }) => raw !== undefined)
      .map(({ origin, raw }) => ({ origin: `${name} in ${origin}`, value: String(raw).trim() }));
    const found = this.strongest(...set);
    return found?.value ? found : undefined;
  }

  /** A variable's value, as parsed by `read`. An invalid value is ignored. */
  parsed<Value>(name: string, read: (text: string) => Value | undefined, expected: string): Found<Value> | undefined {
    const found = this.variable(name);
    if (!found) return undefined;
    const place = found.origin.slice(`${name} in `.length);
    const value = read(found.value) ?? this.ignore(name, found.value, place, expected);
    return value === undefined ? undefined : { ...found, value };
  }

  /** If a variable is true, says where it was set. */
  isOn(name: string): string | undefined {
    const found = this.variable(name);
    return found && /^(1|true|yes|on)$/i.test(found.value) ? found.origin : undefined;
  }

  /** The first valid value of a key, strongest file first. */
  key<Value>(
    paths: KeyPaths,
    read: (raw: unknown, path: readonly string[]) => Value | undefined,
    expected: string,
  ): Found<Value> | undefined {
    const find = finderOver(this.layers, this.overridden);
    return find(paths, (raw, path, file) => read(raw, path) ?? this.ignore(path.join('.'), raw, file, expected));
  }

  flag(name: string): Found<boolean> | undefined {
    return this.key([name], booleanOf, 'true or false');
  }

  strongest<Value>(...candidates: (Found<Value> | undefined)[]): Found<Value> | undefined {
    return strongestOf(candidates, this.overridden);
  }

  private ignore(name: string, raw: unknown, place: string, expected: string): undefined {
    const shown = JSON.stringify(raw).slice(0, 40);
    this.ignored.push(`Claude Code silently ignores ${name}: ${shown} in ${place}. Write ${expected}`);
  }
}
