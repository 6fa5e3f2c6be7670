// Hides sensitive data from whoever looks at a run, its timeline or its log. The stored data is not changed.
import { STOP_FUNCTION } from '../../engine/agent/toolset.ts';
import type { Failure } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import { callableStepsOf } from '../../plan/agent.ts';
import { isChat } from '../../plan/definition.ts';
import { MASKED } from '../../plan/mask.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Ref } from '../../plan/reference.ts';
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
import { ownerOf } from '../core/conversations.ts';
import type { Run, Runtime, TimelineEntry, Viewer, Wait } from '../core/runtime.ts';

const maskText = (text: string, taint: Taint): string => (text && isSensitive(taint) ? MASKED : text);

/**
 * Tenon's own messages that quote no value. They are matched by text and not by code, since a handler can throw any
 * code.
 */
const SAFE_MESSAGES = [
  /^The run was cancelled\.$/,
  /^Timed out after \d+[a-z]+\.$/,
  /^The tool \S+ did not finish within \d+[a-z]+\.$/,
  /^(?:The tool \S+|\S+ in tenon\.yaml) needs the secret (\w+)\. Set the environment variable \1\.$/,
  /^The input of \S+ holds (?:an earlier value of )?the secret \w+\. Set (?:the environment variable \w+|\w+ to that value)\.$/,
  /^(?:The tool \S+|\S+ in tenon\.yaml) reads env\.\w+\. Set that environment variable\.$/,
  /^Today's cost has reached (?:the active release's )?limits\.cost_per_day, which is [\d.e+-]+\. It resets at [\d-]{10}T00:00:00Z\.$/,
];

/** What is hidden from people other than a run's user. Anything in a chat's run may come from its messages. */
export function sensitivityForOthers(plan: Plan, target: Ref): RunSensitivity {
  const marked = sensitivityOf(plan).ofRun(target);
  if (!isChat(plan, target)) return marked;
  return {
    ...ALL_SENSITIVE,
    step: (address) => ({ ...ALL_SENSITIVE.step(address), action: marked.step(address).action }),
  };
}

function seesMessages(run: Run, viewer: Viewer): boolean {
  const { actor } = viewer;
  const owner = ownerOf({ name: run.actor, user: run.user });
  return (
    viewer.seesMessages === true || (actor !== undefined && (actor.administrator === true || ownerOf(actor) === owner))
  );
}

/** Masks a run. Whoever started it sees its real outcome, and whoever may approve a wait sees that wait unmasked. */
export function maskRun(sensitivityOfRun: () => RunSensitivity, run: Run, { actor, maskOutcome }: Viewer): Run {
  const waiting = run.waiting.map((wait) =>
    actor && mayApprove(actor, run, wait) ? wait : maskWait(sensitivityOfRun(), wait),
  );
  // A back end sees the outcome of a run that it started for a user only when it asks for that user.
  if (actor?.name === run.actor && actor.user === run.user && !maskOutcome) return { ...run, waiting };
  const output = run.status === 'completed' ? maskSensitive(run.output, sensitivityOfRun().output) : null;
  return { ...run, waiting, output, error: run.error && maskFailure(sensitivityOfRun(), run.error) };
}

function maskWait(sensitivity: RunSensitivity, wait: Wait): Wait {
  const step = sensitivity.step(wait.step);
  const shown = { ...wait };
  // The message for a held or interrupted call is fixed text, so it needs no mask.
  if (wait.message && wait.tool === undefined) shown.message = maskText(wait.message, step.message);
  if (wait.input !== undefined) shown.input = maskSensitive(wait.input, step.input);
  if (wait.rationale) shown.rationale = maskText(wait.rationale, step.rationale);
  if (wait.lock) shown.lock = maskText(wait.lock, step.lock);
  if (wait.events) shown.events = wait.events.map((event) => ({ ...event, key: maskText(event.key, step.key) }));
  return shown;
}

export function maskEntry(sensitivity: RunSensitivity, entry: TimelineEntry): TimelineEntry {
  switch (entry.type) {
    case 'began':
      return { ...entry, input: maskSensitive(entry.input, sensitivity.input) };
    case 'started': {
      const { input, message } = sensitivity.step(entry.step);
      const shown = { ...entry };
      if (entry.input !== undefined) shown.input = maskStored(entry.input, entry.clipped, input);
      if (entry.message) shown.message = maskText(entry.message, message);
      return shown;
    }
    case 'completed':
      if (entry.result === undefined) return entry;
      return { ...entry, result: maskStored(entry.result, entry.clipped, sensitivity.step(entry.step).result) };
    case 'failed':
    case 'faulted':
    case 'recovering':
    case 'retrying':
      // A failure that is retried by a tool's or a model's own `retry` has no step yet.
      return { ...entry, error: maskFailure(sensitivity, entry.error, entry.error.step ?? entry.step) };
    case 'waiting':
      return { ...entry, wait: maskWait(sensitivity, entry.wait) };
    case 'replied': {
      const { error: inputTaint } = sensitivity.step(entry.step);
      const proposals = entry.proposals.map((one) => ({
        name: maskToolName(sensitivity, entry.step, one.name),
        arguments: maskText(one.arguments, inputTaint),
      }));
      return { ...entry, text: maskText(entry.text, inputTaint), proposals };
    }
    case 'said':
      return { ...entry, text: maskText(entry.text, sensitivity.step(entry.step).said) };
    case 'unfit': {
      const shown = { ...entry, problem: maskText(entry.problem, sensitivity.step(entry.step).error) };
      return entry.name === undefined ? shown : { ...shown, name: maskToolName(sensitivity, entry.step, entry.name) };
    }
    case 'ignored':
      return { ...entry, problem: maskText(entry.problem, sensitivity.step(entry.step).error) };
    case 'cancelling':
    case 'skipped':
    case 'stopped':
    case 'kept':
    case 'chose':
    case 'moved':
    case 'uncertain':
    case 'unanswered':
    case 'ruled':
    case 'decided':
      return entry;
  }
}

/** Masks a tool name that the model made up, since such a name could contain anything that the model has seen. */
function maskToolName(sensitivity: RunSensitivity, agent: string, name: string): string {
  const { action, error: inputTaint } = sensitivity.step(agent);
  const offered =
    action?.kind === 'agent' ? callableStepsOf(action).map((callable) => callable.action.target.name) : [];
  return name === STOP_FUNCTION.name || offered.includes(name) ? name : maskText(name, inputTaint);
}

/** A clipped value is only the start of its JSON text. Its fields cannot be told apart, so it is masked as a whole. */
function maskStored(value: Json, clipped: true | undefined, taint: Taint): Json {
  return clipped ? maskText(String(value), taint) : maskSensitive(value, taint);
}

/**
 * Masks everything that a tool prints while it holds sensitive data, since the text could be derived from that data in
 * any way.
 */
export function maskLog(plan: Plan, entry: LogEntry): LogEntry {
  if (!entry.site) return entry;
  const { target, step } = entry.site;
  return { ...entry, text: maskText(entry.text, sensitivityForOthers(plan, target).step(step).error) };
}

/** Masks a failure's whole message, since any word of it may come from sensitive data. The code and the step stay. */
export function maskFailure(
  sensitivity: RunSensitivity,
  failure: Failure,
  step: string | undefined = failure.step,
): Failure {
  const { code, message, data, failedUndos } = failure;
  // These messages describe other steps too.
  const isCombined = message.includes('\nThen ') || code === 'deadlock';
  const taint = isCombined
    ? sensitivity.anyError
    : step === undefined
      ? sensitivity.ownError
      : sensitivity.step(step).error;
  const shown = { ...failure };
  if (failedUndos) shown.failedUndos = failedUndos.map((undo) => maskFailure(sensitivity, undo));
  if (!isSensitive(taint)) return shown;
  if (!SAFE_MESSAGES.some((pattern) => pattern.test(message))) shown.message = MASKED;
  if (data !== undefined) shown.data = MASKED;
  return shown;
}

/** Wraps a runtime so that everything it returns is masked. It works for any host that can supply a release's plan. */
export function withMasking(unmasked: Runtime, planOf: (release: string) => Plan): Runtime {
  function sensitivityOfRun(run: Run, viewer: Viewer = {}): RunSensitivity {
    try {
      const plan = planOf(run.release);
      return seesMessages(run, viewer) ? sensitivityOf(plan).ofRun(run) : sensitivityForOthers(plan, run);
    } catch {
      // If the release is lost, nothing says what may be shown, so everything is masked.
      return ALL_SENSITIVE;
    }
  }

  function show(run: Run, viewer: Viewer = {}): Run {
    let sensitivity: RunSensitivity | undefined;
    return viewer.reveal || run.pruned_at
      ? run
      : maskRun(() => (sensitivity ??= sensitivityOfRun(run, viewer)), run, viewer);
  }

  return {
    get conversations() {
      return unmasked.conversations;
    },
    start: async (request) => show(await unmasked.start(request), { actor: request.actor }),
    run: async (request) => show(await unmasked.run(request), { actor: request.actor }),
    follow: async (run, timeouts, viewer) => show(await unmasked.follow(run, timeouts), viewer),
    get: async (run, viewer) => show(await unmasked.get(run), viewer),
    list: async (filter, viewer) => (await unmasked.list(filter)).map((run) => show(run, viewer)),
    async timeline(run, viewer) {
      if (viewer?.reveal) return unmasked.timeline(run);
      const found = await unmasked.get(run);
      const sensitivity = sensitivityOfRun(found, viewer);
      return (await unmasked.timeline(found.id)).map((entry) => maskEntry(sensitivity, entry));
    },
    async *subscribe(run, signal, viewer) {
      const found = await unmasked.get(run);
      const sensitivity = viewer?.reveal ? undefined : sensitivityOfRun(found, viewer);
      for await (const entry of unmasked.subscribe(found.id, signal))
        yield sensitivity ? maskEntry(sensitivity, entry) : entry;
    },
    approve: async (wait, decision) => show(await unmasked.approve(wait, decision), { actor: decision.actor }),
    reject: async (wait, decision) => show(await unmasked.reject(wait, decision), { actor: decision.actor }),
    send: (event) => unmasked.send(event),
    cancel: async (run, actor) => show(await unmasked.cancel(run, actor), { actor }),
    resume: async (run, actor) => show(await unmasked.resume(run), { actor }),
    giveFeedback: (run, feedback) => unmasked.giveFeedback(run, feedback),
    async feedbackOf(run, viewer) {
      const found = await unmasked.get(run);
      const feedback = await unmasked.feedbackOf(found.id);
      if (!feedback?.comment || (viewer && (viewer.reveal || seesMessages(found, viewer)))) return feedback;
      // A comment may repeat whatever the user gave or was told.
      const { input, output } = sensitivityOfRun(found, viewer);
      return isSensitive(input) || isSensitive(output) ? { ...feedback, comment: MASKED } : feedback;
    },
    close: (options) => unmasked.close(options),
  };
}
