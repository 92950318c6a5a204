import { sum } from 'd3-array';
import type { ClientInForce } from '../history/settings-here.js';
import { formatTokens, formatWindow, plural } from '../support/format.js';
import { type Block, type Column, type Report, type Table, tableBlock, textBlock } from './model.js';

const COLUMNS: Column[] = [
  { key: 'client' },
  { key: 'setting', label: 'Setting' },
  { key: 'value', label: 'In force' },
  { key: 'origin', label: 'Set by' },
];

const WARMING = { off: 'off', streaming: 'during a turn', idle: 'during and between turns' };

function rowsOf(inForce: ClientInForce): Table['rows'] {
  const { client, origins, trigger, ttl, subagentTtl, idle } = inForce;
  const row = (setting: string, value: string | number | null, origin = 'default'): Table['rows'] =>
    value === null ? [] : [{ client, setting, value, origin }];
  const usualTtl = inForce.hasSubscriptions ? 'default; 1h on a subscription' : undefined;
  const triggerOrigins = [origins.triggerCap, origins.reserveTokens, origins.limitTokens].filter(Boolean).join('; ');
  return [
    ...row('Model', inForce.model, origins.model),
    ...row('Window', trigger === null ? 'none' : formatWindow(inForce.window), origins.window),
    ...row(
      'Compacts at',
      trigger === null ? 'only when the API refuses' : formatWindow(trigger),
      trigger === null ? origins.window : triggerOrigins || 'the window',
    ),
    ...row('Cache', ttl ?? null, origins.ttl ?? usualTtl),
    ...row(
      'Idle compaction',
      typeof idle === 'number' ? `from ${formatWindow(idle)}, on the 1h cache` : (idle ?? null),
      origins.idle ?? (idle === 'off' ? origins.window : undefined),
    ),
    ...row('Subagent model', subagentTtl ? inForce.subagentModel : null, origins.subagentModel),
    ...row('Subagent cache', subagentTtl ?? null, origins.subagentTtl),
    ...row('Cache warming', inForce.warming && WARMING[inForce.warming], origins.warming),
    ...row('Fast', inForce.fast ? 'yes' : origins.fast ? 'no' : null, origins.fast),
  ];
}

function clientBlocks(inForce: ClientInForce): Block[] {
  const { instructionFiles, skills } = inForce;
  return [
    { kind: 'headline', text: inForce.title, aside: 'in this folder' },
    ...tableBlock({ columns: COLUMNS, rows: rowsOf(inForce) }),
    ...tableBlock({
      title: 'Other models with a window of their own',
      columns: [
        { key: 'model', label: 'Model' },
        { key: 'size', label: 'Window' },
        { key: 'origin', label: 'Set by' },
      ],
      rows: inForce.otherModels.map(({ model, window, origin }) => ({ model, size: formatWindow(window), origin })),
    }),
    ...tableBlock({
      title: `Instruction files: about ${formatTokens(sum(instructionFiles, ({ tokens }) => tokens))} tokens in every context`,
      columns: [
        { key: 'path', label: 'File' },
        { key: 'tokens', label: 'Tokens', format: 'tokens' },
      ],
      rows: instructionFiles,
    }),
    ...textBlock([
      inForce.assumedVersion !== undefined && `${inForce.assumedVersion}.`,
      inForce.isLimitAssumed === true &&
        `The limit that ${inForce.title} gives this model is not known, so the window rests on an assumed one.`,
      instructionFiles.length === 0 && 'No instruction files load here.',
      skills.count > 0 &&
        `${plural(skills.count, 'skill')} from your folders and the project's add about ${formatTokens(skills.tokens)} tokens.`,
    ]),
    ...textBlock(
      [...inForce.ignored, ...inForce.overridden].map((text) => `${text}.`),
      { title: 'Set, but not in force' },
    ),
  ];
}

export function settingsReport(clients: ClientInForce[]): Report {
  return {
    title: 'compactsim: settings',
    data: { clients },
    csv: { columns: COLUMNS, rows: clients.flatMap(rowsOf) },
    blocks: [
      ...clients.flatMap(clientBlocks),
      ...textBlock(["Flags on a client's command line, and settings from MDM or a server, can't be seen from here."], {
        quiet: true,
      }),
    ],
  };
}
