import {
  absDependencies,
  addDependencies,
  ceilDependencies,
  create,
  divideDependencies,
  floorDependencies,
  isFunctionNode,
  isOperatorNode,
  isSymbolNode,
  logDependencies,
  type MathJsInstance,
  type MathNode,
  maxDependencies,
  minDependencies,
  multiplyDependencies,
  parseDependencies,
  powDependencies,
  roundDependencies,
  sqrtDependencies,
  subtractDependencies,
  unaryMinusDependencies,
} from 'mathjs/number';
import { parseQuantity, type Unit } from '../../support/quantity.js';
import { suggest } from '../../support/suggest.js';

export type Variables = Record<string, unknown>;

/** A value that can't be read. The message says why, and the caller says where. */
export class ValueError extends Error {}

const FUNCTIONS = ['min', 'max', 'round', 'floor', 'ceil', 'abs', 'sqrt', 'log'];
const OPERATORS = ['add', 'subtract', 'multiply', 'divide', 'pow', 'unaryMinus'];
const MAX_EXPRESSION_LENGTH = 300;
const SUFFIXED_NUMBER = /(?<![\w.])\$?(?:\d[\d_]*(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?(?: ?(?:%|[a-z]+(?![\w(])))?/gi;

let math: MathJsInstance | undefined;

function parse(text: string): MathNode {
  math ??= create({
    parseDependencies,
    addDependencies,
    subtractDependencies,
    multiplyDependencies,
    divideDependencies,
    powDependencies,
    unaryMinusDependencies,
    minDependencies,
    maxDependencies,
    roundDependencies,
    floorDependencies,
    ceilDependencies,
    absDependencies,
    sqrtDependencies,
    logDependencies,
  });
  try {
    return math.parse(text);
  } catch {
    throw new ValueError('it is neither a number nor arithmetic');
  }
}

/** mathjs would read `45m` as metres, so suffixes become plain numbers first. */
function expandSuffixes(text: string, unit: Unit): string {
  if (/\d,\d{3}(?!\d)/.test(text))
    throw new ValueError('a comma in arithmetic separates values, so write 200k or 200_000');
  return text.replace(SUFFIXED_NUMBER, (number) => {
    const isMinutes = /\d ?m$/.test(number);
    if (isMinutes && unit !== 'seconds')
      throw new ValueError(`"${number}" could be minutes or millions, so write min or M`);
    const units: Unit[] = isMinutes ? ['seconds'] : ['count', 'tokens', 'seconds', 'share', 'usd'];
    const value = units.map((one) => parseQuantity(number, one)).find((one) => one !== undefined);
    if (value === undefined) throw new ValueError(`"${number}" has no known unit`);
    return `(${value})`;
  });
}

function namesIn(tree: MathNode): string[] {
  const names: string[] = [];
  tree.traverse((node, path) => {
    const allowed =
      node.type === 'ParenthesisNode' ||
      (node.type === 'ConstantNode' && typeof Reflect.get(node, 'value') === 'number') ||
      (isOperatorNode(node) && OPERATORS.includes(node.fn) && !node.implicit) ||
      (isFunctionNode(node) && FUNCTIONS.includes(node.fn.name)) ||
      isSymbolNode(node);
    if (!allowed) throw new ValueError(`arithmetic takes only + - * / ^, brackets and ${FUNCTIONS.join(', ')}`);
    if (isSymbolNode(node) && path !== 'fn') names.push(node.name);
  });
  return names;
}

/** A number, a quantity such as `200k`, or arithmetic over such values and the file's variables. */
export function evaluateExpression(
  raw: unknown,
  unit: Unit,
  variables: Variables,
  known = new Map<string, number | undefined>(),
): number {
  if (typeof raw === 'number') return raw;
  if (typeof raw !== 'string' || raw.trim() === '') throw new ValueError('it is not a number');
  const plain = parseQuantity(raw, unit);
  if (plain !== undefined) return plain;
  if (raw.length > MAX_EXPRESSION_LENGTH)
    throw new ValueError(`arithmetic is limited to ${MAX_EXPRESSION_LENGTH} characters`);
  if (/^[$\d][\d.,_ ]*[a-z%]*$/i.test(raw.trim()) && known.size === 0)
    throw new ValueError('its unit or digits are not right here');

  const tree = parse(expandSuffixes(raw, unit));
  const scope = new Map<string, number>();
  for (const name of namesIn(tree)) {
    if (!Object.hasOwn(variables, name)) {
      throw new ValueError(
        `there is no variable "${name}". ${suggest(name, Object.keys(variables))}`.replace(/\.? *$/, ''),
      );
    }
    if (known.has(name) && known.get(name) === undefined) throw new ValueError(`"${name}" is defined by itself`);
    // Each variable is worked out once, or `b: a + a`, `c: b + b` and so on would take exponential time.
    const value = known.get(name) ?? evaluateExpression(variables[name], unit, variables, known.set(name, undefined));
    known.set(name, value);
    scope.set(name, value);
  }
  try {
    return Number(tree.evaluate(scope));
  } catch {
    throw new ValueError('a function was given the wrong values');
  }
}
