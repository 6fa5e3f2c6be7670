import { hash } from 'node:crypto';
import { join } from 'node:path';
import type { ModelRequest } from '../../engine/agent/messages.ts';
import type { Outcome } from '../../engine/outcome.ts';
import type { Implementation } from '../../plan/definition.ts';
import type { Limits, McpServerSettings, ModelSettings } from '../../plan/settings.ts';
import type {
  CallCallback,
  CallContext,
  CallHandle,
  LogEntry,
  ReleaseLocation,
  ToolCaller,
  ToolRequest,
} from '../calls/context.ts';
import { readEnvironment } from '../calls/environment.ts';
import { markUncertain, toCallFailure } from '../calls/failure.ts';
import { modelCall, modelOutcome } from '../models/runner.ts';
import { restoreInput, type WithReferences } from '../secrets/references.ts';
import { HandlerCaller } from '../workers/pool.ts';
import { CommandCaller } from './command/caller.ts';
import { HttpCaller } from './http/caller.ts';
import { McpCaller } from './mcp/caller.ts';

export interface ToolRunnerOptions {
  limits: Limits;
  servers?: Record<string, McpServerSettings>;
  /** The names of all secrets that the release declares. */
  secrets: string[];
  log(entry: LogEntry): void;
}

export type OutcomeCallback = (outcome: Outcome & WithReferences) => void;

/** Runs the tools of one release. A secret leaves it only as a reference, and while idle it does not keep the process alive. */
export interface ToolRunner {
  /** `done` is called once, later, unless the call is aborted or the runner closed first. */
  call(call: ToolRequest, done: OutcomeCallback): CallHandle;
  /** Puts a question to a model, on the same terms. */
  ask(
    model: ModelSettings,
    question: ModelRequest,
    of: Pick<ToolRequest, 'vars' | 'run' | 'site'>,
    done: OutcomeCallback,
  ): CallHandle;
  /** Starts the handlers' worker ahead of the first call. */
  warm(): void;
  close(): Promise<void>;
}

export function createToolRunner(release: ReleaseLocation, options: ToolRunnerOptions): ToolRunner {
  const environment = readEnvironment(options.secrets);
  const { scrubber } = environment;
  const surroundings: CallContext = {
    release,
    files: join(release.directory, 'files'),
    limits: options.limits,
    environment,
    log: (entry) => options.log({ ...entry, text: scrubber.text(entry.text).trimEnd() }),
  };
  const callers = {
    handler: new HandlerCaller(surroundings),
    command: new CommandCaller(surroundings),
    http: new HttpCaller(surroundings),
    mcp: new McpCaller(surroundings, options.servers ?? {}),
  } satisfies Record<Implementation['via'], ToolCaller>;
  let closed = false;

  function send(call: ToolRequest, done: (outcome: Outcome) => void): CallHandle {
    const { tool, vars, run, attempt, identity, site, isolated } = call;
    let wanted = !closed;
    let sent: CallHandle | undefined;
    const answer: CallCallback = (outcome) => {
      if (!wanted || closed) return;
      wanted = false;
      done(outcome.error ? { error: markUncertain(tool, outcome.error) } : outcome);
    };
    try {
      const idempotencyKey = hash('sha256', `${run.id}\n${identity}`).slice(0, 32);
      const input = restoreInput(call);
      const prepared = {
        tool,
        input: tool.audience === 'public' ? scrubber.json(input) : input,
        vars,
        run,
        attempt,
        identity,
        site,
        isolated,
        idempotencyKey,
        secrets: environment.secretsOf(tool),
      };
      if (wanted) sent = callers[tool.implementation.via].call(prepared, answer);
    } catch (error) {
      queueMicrotask(() => answer({ error: { ...toCallFailure(error), uncertain: false } }));
    }
    return {
      abort(): void {
        if (wanted) sent?.abort();
        wanted = false;
      },
      isQueued: sent?.isQueued,
      dequeue: sent?.dequeue,
    };
  }

  const ask: ToolRunner['ask'] = (model, question, { vars, run, site }, done) => {
    const answer: OutcomeCallback = (outcome) =>
      done(scrubber.outcomeWithReferences(modelOutcome(outcome, question.model, model)));
    try {
      return send(
        { ...modelCall(model, question, vars, surroundings), vars, run, site, attempt: 1, identity: '' },
        answer,
      );
    } catch (error) {
      const failing = setImmediate(() => answer({ error: { ...toCallFailure(error), uncertain: undefined } }));
      return { abort: () => clearImmediate(failing) };
    }
  };

  return {
    call: (call, done) => send(call, (outcome) => done(scrubber.outcomeWithReferences(outcome))),
    ask,
    warm: () => callers.handler.warm(),
    async close(): Promise<void> {
      closed = true;
      await Promise.all(Object.values(callers).map((caller) => caller.close()));
    },
  };
}
