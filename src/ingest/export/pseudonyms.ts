import { createHmac } from 'node:crypto';
import { hashId, shortHash } from '../../core/trace/hash.js';
import { splitPart, type Thread } from '../../core/trace/trace.js';
import { isPrivateModel } from '../../pricing/model-id.js';
import { entryOf } from '../../support/collections.js';
import { TRACE_VERSION } from './format.js';

/** What version 1 made of a person, which a guess could confirm. Pseudonyms start from it, so that the two merge. */
const UNSALTED_PERSON = /^person-[\da-f]{8}$/;

/** Stand-ins for names that could be guessed. Without the secret, no guess can be confirmed. */
export class Pseudonyms {
  private readonly known = new Map<string, string>();

  /** The secret is asked for only if there is a name to hide. */
  constructor(private readonly secret: () => string) {}

  of(kind: string, name: string): string {
    return entryOf(this.known, `${kind} ${name}`, () => {
      const digest = createHmac('sha256', this.secret()).update(`${kind} ${name}`).digest('hex');
      return `${kind}-${digest.slice(0, 12)}`;
    });
  }

  model(model: string): string {
    return isPrivateModel(model) ? this.of('model', model) : model;
  }

  /** Built-in tools keep their names. Skills and servers are many, so their stand-ins are short. */
  private part(part: string): string {
    const [kind, name] = splitPart(part);
    return name === undefined || kind === 'tool' ? part : `${kind}:${this.shortName(name)}`;
  }

  private shortName(name: string): string {
    return this.of('name', name).slice(-8);
  }

  /** The thread as it may be stored. `label` stands for the person where the logs name none. */
  thread(thread: Thread, label: string | undefined): Thread {
    const { exported, person, project, session, log } = thread;
    if (exported && exported.version > 1) return { ...thread, person: person ?? label };
    const unsalted = person && exported === undefined ? `person-${shortHash(hashId(person))}` : person;
    return {
      ...thread,
      exported: { version: TRACE_VERSION, file: exported?.file ?? 0 },
      sessionName: undefined,
      folder: undefined,
      session: log.isFreeForm ? hashId(this.of('session', String(session))) : session,
      person: unsalted && UNSALTED_PERSON.test(unsalted) ? this.of('person', unsalted) : (unsalted ?? label),
      project: project && this.of('project', project),
      loaded:
        thread.loaded &&
        Object.fromEntries(Object.entries(thread.loaded).map(([part, size]) => [this.part(part), size])),
      marks: thread.marks?.map((mark) => ({ ...mark, name: mark.name && this.shortName(mark.name) })),
      agentType: thread.agentType && this.part(thread.agentType),
      used: thread.used?.map((part) => this.part(part)),
      inputs: thread.inputs && { ...thread.inputs, sources: thread.inputs.sources.map((part) => this.part(part)) },
    };
  }
}
