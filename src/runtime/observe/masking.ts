import { STOP_FUNCTION } from '../../engine/agent/toolset.ts';
import type { Failure } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import { callableStepsOf } from '../../plan/agent.ts';
import { MASKED } from '../../plan/mask.ts';
import type { Plan } from '../../plan/plan.ts';
import {
  ALL_SENSITIVE,
  isSensitive,
  maskSensitive,
  type RunSensitivity,
  sensitivityOf,
  type Taint,
} from '../../sensitive/index.ts';
import type { LogEntry } from '../calls/context.ts';
import { mayApprove } from '../core/authorization.ts';
import type { Run, Runtime, Viewer, Wait } from '../core/runtime.ts';
import type { TimelineEntry } from '../core/timeline.ts';

const maskText = (text: string, taint: Taint): string => (text && isSensitive(taint) ? MASKED : text);

/** Whoever started a run gets its real outcome, and whoever may approve a wait sees what it is about. */
export function maskRun(marksOf: () => RunSensitivity, run: Run, { actor, maskOutcome }: Viewer): Run {
  const waiting = run.waiting.map((wait) =>
    actor && mayApprove(actor, run.actor, wait) ? wait : maskWait(marksOf(), wait),
  );
  if (actor?.name === run.actor && !maskOutcome) return { ...run, waiting };
  const output = run.status === 'completed' ? maskSensitive(run.output, marksOf().output) : null;
  return { ...run, waiting, output, error: run.error && maskFailure(marksOf(), run.error) };
}

function maskWait(marks: RunSensitivity, wait: Wait): Wait {
  const step = marks.step(wait.step);
  const shown = { ...wait };
  // The message of a call that is held or interrupted is fixed text.
  if (wait.message && wait.tool === undefined) shown.message = maskText(wait.message, step.message);
  if (wait.input !== undefined) shown.input = maskSensitive(wait.input, step.input);
  if (wait.rationale) shown.rationale = maskText(wait.rationale, step.rationale);
  if (wait.lock) shown.lock = maskText(wait.lock, step.lock);
  if (wait.events) shown.events = wait.events.map((event) => ({ ...event, key: maskText(event.key, step.key) }));
  return shown;
}

export function maskEntry(marks: RunSensitivity, entry: TimelineEntry): TimelineEntry {
  switch (entry.type) {
    case 'began':
      return { ...entry, input: maskSensitive(entry.input, marks.input) };
    case 'started': {
      const { input, message } = marks.step(entry.step);
      const shown = { ...entry };
      if (entry.input !== undefined) shown.input = maskStored(entry.input, entry.clipped, input);
      if (entry.message) shown.message = maskText(entry.message, message);
      return shown;
    }
    case 'completed':
      if (entry.result === undefined) return entry;
      return { ...entry, result: maskStored(entry.result, entry.clipped, marks.step(entry.step).result) };
    case 'failed':
    case 'faulted':
    case 'recovering':
    case 'retrying':
      // A failure that a tool's or a model's own retry meets has no step yet.
      return { ...entry, error: maskFailure(marks, entry.error, entry.error.step ?? entry.step) };
    case 'waiting':
      return { ...entry, wait: maskWait(marks, entry.wait) };
    case 'replied': {
      const { error: seen } = marks.step(entry.step);
      const proposals = entry.proposals.map((one) => ({
        name: maskToolName(marks, entry.step, one.name),
        arguments: maskText(one.arguments, seen),
      }));
      return { ...entry, text: maskText(entry.text, seen), proposals };
    }
    case 'unfit': {
      const shown = { ...entry, problem: maskText(entry.problem, marks.step(entry.step).error) };
      return entry.name === undefined ? shown : { ...shown, name: maskToolName(marks, entry.step, entry.name) };
    }
    case 'ignored':
      return { ...entry, problem: maskText(entry.problem, marks.step(entry.step).error) };
    case 'cancelling':
    case 'skipped':
    case 'stopped':
    case 'kept':
    case 'chose':
    case 'moved':
    case 'uncertain':
    case 'ruled':
    case 'decided':
      return entry;
  }
}

/** A name that a model made up is its own words. */
function maskToolName(marks: RunSensitivity, agent: string, name: string): string {
  const { action, error: seen } = marks.step(agent);
  const offered = action?.kind === 'agent' ? callableStepsOf(action).map((offer) => offer.action.target.name) : [];
  return name === STOP_FUNCTION.name || offered.includes(name) ? name : maskText(name, seen);
}

/** Of a clipped value only the start of its text is left, in which no field can be told from another. */
function maskStored(value: Json, clipped: true | undefined, taint: Taint): Json {
  return clipped ? maskText(String(value), taint) : maskSensitive(value, taint);
}

/** What a tool prints while it holds sensitive data may be made of that data in any way. */
export function maskLog(plan: Plan, entry: LogEntry): LogEntry {
  if (!entry.site) return entry;
  const { target, step } = entry.site;
  return { ...entry, text: maskText(entry.text, sensitivityOf(plan).ofRun(target).step(step).error) };
}

/** Whole messages of our own that quote no value. A code proves nothing, since a handler may throw any. */
const SAFE_MESSAGES = [
  /^The run was cancelled\.$/,
  /^Timed out after \d+[a-z]+\.$/,
  /^The tool \S+ did not finish within \d+[a-z]+\.$/,
  /^(?:The tool \S+|\S+ in tenon\.yaml) needs the secret (\w+)\. Set the environment variable \1\.$/,
  /^The input of \S+ holds (?:an earlier value of )?the secret \w+\. Set (?:the environment variable \w+|\w+ to that value)\.$/,
  /^(?:The tool \S+|\S+ in tenon\.yaml) reads env\.\w+\. Set that environment variable\.$/,
];

/** Nobody can tell which words of a message came from sensitive data, so all of it goes. The code and the step stay. */
export function maskFailure(marks: RunSensitivity, failure: Failure, step: string | undefined = failure.step): Failure {
  const { code, message, data, failedUndos } = failure;
  // These tell of other steps as well.
  const isCombined = message.includes('\nThen ') || code === 'deadlock';
  const taint = isCombined ? marks.anyError : step === undefined ? marks.ownError : marks.step(step).error;
  const shown = { ...failure };
  if (failedUndos) shown.failedUndos = failedUndos.map((undo) => maskFailure(marks, undo));
  if (!isSensitive(taint)) return shown;
  if (!SAFE_MESSAGES.some((pattern) => pattern.test(message))) shown.message = MASKED;
  if (data !== undefined) shown.data = MASKED;
  return shown;
}

/** The same runs with their sensitive data masked. It serves any back end that can give a release's plan. */
export function withMasking(real: Runtime, planOf: (release: string) => Plan): Runtime {
  function marksOf(run: Run): RunSensitivity {
    try {
      return sensitivityOf(planOf(run.release)).ofRun(run);
    } catch {
      // A run can still be looked at when its release is lost, but nothing says what may be shown.
      return ALL_SENSITIVE;
    }
  }

  function show(run: Run, viewer: Viewer = {}): Run {
    let marks: RunSensitivity | undefined;
    return viewer.reveal || run.pruned_at ? run : maskRun(() => (marks ??= marksOf(run)), run, viewer);
  }

  return {
    start: async (request) => show(await real.start(request), { actor: request.actor }),
    run: async (request) => show(await real.run(request), { actor: request.actor }),
    follow: async (run, patience, viewer) => show(await real.follow(run, patience), viewer),
    get: async (run, viewer) => show(await real.get(run), viewer),
    list: async (filter, viewer) => (await real.list(filter)).map((run) => show(run, viewer)),
    async timeline(run, viewer) {
      if (viewer?.reveal) return real.timeline(run);
      const found = await real.get(run);
      const marks = marksOf(found);
      return (await real.timeline(found.id)).map((entry) => maskEntry(marks, entry));
    },
    async *subscribe(run, signal, viewer) {
      const found = await real.get(run);
      const marks = viewer?.reveal ? undefined : marksOf(found);
      for await (const entry of real.subscribe(found.id, signal)) yield marks ? maskEntry(marks, entry) : entry;
    },
    approve: async (wait, decision) => show(await real.approve(wait, decision), { actor: decision.actor }),
    reject: async (wait, decision) => show(await real.reject(wait, decision), { actor: decision.actor }),
    send: (event) => real.send(event),
    cancel: async (run, actor) => show(await real.cancel(run, actor), { actor }),
    resume: async (run, actor) => show(await real.resume(run), { actor }),
    close: (options) => real.close(options),
  };
}
