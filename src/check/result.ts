import { relative, sep } from 'node:path';
import { repositoryTop } from '../scenario/repository.js';
import type { Measurement, VariantResult } from '../scenario/result.js';
import type { InputChange } from './inputs.js';

export interface Comparison {
  /** What the work costs under the setup from before the change, at this release's prices. */
  usd: number;
  increasePercent: number;
  /** Missing for synthetic work, and for traces of under a week. */
  increaseUsdPerMonth?: number;
  changeByCause: Measurement['byCause'];
  /** How far a newer price list moved a baseline. It doesn't count as an increase. */
  priceChangeUsd: number;
  changedInputs: InputChange[];
  /** Changes that can move the bill, and that no replay can price. */
  unpricedChanges: string[];
  /** Those of them that `unpriced: fail` passes, since they can only save or are a subagent's prose. */
  allowedUnpriced: string[];
  /** What each changed file adds, on top of the files before it. */
  byFile: { path: string; usd: number; usdPerMonth?: number }[];
  /** The smallest change that brings the variant back within its budget. */
  remedy?: string;
}

export interface CheckedVariant extends VariantResult {
  passed: boolean;
  failures: string[];
  /** One of the failures is a figure over its limit. */
  isOverBudget: boolean;
  /** The failures that someone accepted. */
  accepted?: string[];
  baseline?: Comparison;
}

export interface CheckedScenario {
  name: string;
  /** Against a git ref: the scenario's file, from the repository's root. */
  path?: string;
  variants: CheckedVariant[];
  removedVariants: string[];
  /** Settings in the repository that the client skips. */
  ignored: string[];
}

export interface CheckResult {
  passed: boolean;
  updated: boolean;
  /** The git ref that the gate was taken from. */
  base?: string;
  /** Who accepted an increase or an unpriced change, if there was one to accept. */
  acceptedBy?: string;
  /** Files of the gate itself that differ from the base's, and take effect once merged. */
  gateChanges: { path: string; change: 'added' | 'changed' | 'deleted' }[];
  scenarios: CheckedScenario[];
}

export interface AcceptOption {
  /** Who accepts an increase or an unpriced change. The ceilings still apply. */
  accept?: string;
}

export const acceptedBy = (scenarios: CheckedScenario[], { accept }: AcceptOption): string | undefined =>
  scenarios.some(({ variants }) => variants.some(({ accepted }) => accepted)) ? accept : undefined;

/** A baseline stores dollars to six places. */
export const ROUNDING_USD = 1e-6;

export type Cost = Pick<Measurement, 'usd' | 'byCause'>;

export function increaseOf(before: Cost, after: Cost): Pick<Comparison, 'usd' | 'increasePercent' | 'changeByCause'> {
  const changes = Object.entries(after.byCause).map(([name, usd]) => [name, usd - Reflect.get(before.byCause, name)]);
  return {
    usd: before.usd,
    increasePercent: after.usd === before.usd ? 0 : 100 * (after.usd / Math.max(before.usd, ROUNDING_USD) - 1),
    changeByCause: Object.fromEntries(changes),
  };
}

/** Makes the paths in a sentence relative to a folder, since a report is read on other machines. */
export function withoutFolder(text: string, folder: string): string {
  const top = repositoryTop(folder);
  return text.replaceAll(folder + sep, '').replaceAll(top + sep, relative(folder, top) + sep);
}
