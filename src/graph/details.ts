// The lines of detail on a node, such as `timeout 30s`. They use the same words as the YAML format.
import { showExpr } from '../expr/show.ts';
import type { Expr, ObjectEntry } from '../expr/tree.ts';
import { assertNever } from '../expr/value.ts';
import type { ChatSettings, Definition, Implementation } from '../plan/definition.ts';
import { showDuration } from '../plan/duration.ts';
import type { Retry, Step, StepAction } from '../plan/step.ts';
import type { Trigger } from '../plan/trigger.ts';
import { pluralize } from '../plan/wording.ts';
import type { NodeDetail } from './graph.ts';

type Line = [key: string, text: string | undefined];

/**
 * How each key of a step is shown, outermost modifier first. It is null if the graph's structure already shows the key.
 */
const MODIFIERS: { [K in keyof Required<Step>]: ((value: NonNullable<Step[K]>, step: Step) => Line) | null } = {
  id: null,
  action: null,
  disabled: () => ['enabled', 'false'],
  if: (condition) => ['if', showExpr(condition)],
  forEach: ({ items, as, concurrency }) => [
    'for each',
    `${as} of ${showExpr(items)}${concurrency > 1 ? `, ${concurrency} at a time` : ''}`,
  ],
  lock: (name) => ['lock', showUnquoted(name)],
  fallback: null,
  repeat: ({ max, until }) => [
    'repeat',
    until ? `until ${showExpr(until)}, at most ${formatTimes(max)}` : formatTimes(max),
  ],
  retry: (retry) => ['retry', retryText(retry)],
  timeout: (timeout) => ['timeout', showDuration(timeout)],
  expect: () => ['expect', 'a schema'],
  undo: null,
  message: (message, { action }) => [action.kind === 'check' ? 'or fail' : 'message', showUnquoted(message)],
  after: null,
  weight: null,
  next: null,
};

export function stepDetails(step: Step): NodeDetail[] {
  const lineOf = <K extends keyof Step>(key: K): Line[] => {
    const [show, value] = [MODIFIERS[key], step[key]];
    return show && value !== undefined ? [show(value as NonNullable<Step[K]>, step)] : [];
  };
  return toDetails([...actionLines(step.action), ...(Object.keys(MODIFIERS) as (keyof Step)[]).flatMap(lineOf)]);
}

export function definitionDetails(definition: Definition): NodeDetail[] {
  const { deprecated } = definition;
  const deprecation: Line = ['deprecated', deprecated && (deprecated.use ? `use ${deprecated.use}` : 'no replacement')];
  if (definition.kind !== 'tool') return toDetails([deprecation]);
  const { effect, idempotent, implementation, timeout, retry, lock, rate } = definition;
  return toDetails([
    ['effect', idempotent ? `${effect}, idempotent` : effect],
    ['runs', implementationText(implementation)],
    ['timeout', showDuration(timeout)],
    ['retry', retry && retryText(retry)],
    ['lock', lock && showUnquoted(lock)],
    ['rate', rate && `${rate.calls} in ${showDuration(rate.per)}`],
    deprecation,
  ]);
}

export function chatDetails({ remember }: ChatSettings): NodeDetail[] {
  const fields = remember?.t === 'object' ? remember.entries : [];
  const nameOf = ({ key }: ObjectEntry): string => (typeof key === 'object' ? showExpr(key) : String(key));
  return toDetails(fields.map((field) => ['remember', `${nameOf(field)}: ${showExpr(field.value)}`]));
}

export function triggerDetails(trigger: Trigger): NodeDetail[] {
  const source: Line[] =
    trigger.kind === 'cron'
      ? [['cron', trigger.timezone]]
      : [
          ['webhook', trigger.signature],
          ['send', trigger.send],
        ];
  return toDetails([
    ...source,
    ['if', trigger.if && showExpr(trigger.if)],
    ['key', trigger.key && showUnquoted(trigger.key)],
  ]);
}

function actionLines(action: StepAction): Line[] {
  switch (action.kind) {
    case 'call':
      return [[action.target.kind, action.target.name]];
    case 'agent':
      return [
        ['model', action.model],
        ['history', action.history?.toString()],
        ['speak', action.speak?.toString()],
        ['max turns', action.maxTurns?.toString()],
        ['max tokens', action.maxTokens?.toString()],
        ['max cost', action.maxCost?.toString()],
      ];
    case 'value':
    case 'return':
      return [[action.kind, showExpr(action.value)]];
    case 'split':
      return [['by', action.by && showExpr(action.by)]];
    case 'states':
      return [['max', `${action.max} visits`]];
    case 'approval':
      return [
        ['approval', `by ${action.approvers?.join(' or ') ?? 'anyone'}${action.form ? ', with a form' : ''}`],
        ['asks', action.message && showUnquoted(action.message)],
      ];
    case 'wait':
      return action.events.map(({ event, key }, index) => [
        index === 0 ? 'wait' : 'or',
        key ? `${event}, key ${showUnquoted(key)}` : event,
      ]);
    case 'say':
      return [['say', showUnquoted(action.text)]];
    case 'sleep':
      return [['sleep', showDuration(action.duration)]];
    case 'check':
      return [
        ['check', showExpr(action.condition)],
        ['code', action.code],
      ];
    case 'steps':
    case 'parallel':
    case 'switch':
      return [];
    default:
      return assertNever(action);
  }
}

function implementationText(implementation: Implementation): string {
  switch (implementation.via) {
    case 'handler':
      return implementation.path;
    case 'command':
    case 'http':
    case 'mcp':
      return implementation.via;
    default:
      return assertNever(implementation);
  }
}

function retryText({ attempts, delay, backoff, errors }: Retry): string {
  const delayText = delay > 0 ? `, delay ${showDuration(delay)}${backoff === 1 ? '' : ` ×${backoff}`}` : '';
  return `${pluralize(attempts, 'attempt')}${delayText}${errors ? `, on ${errors.join(', ')}` : ''}`;
}

function formatTimes(count: number): string {
  return count === 1 ? 'once' : `${count} times`;
}

/** Shows a text expression without the quotes that expression syntax would need. */
function showUnquoted(text: Expr): string {
  if (text.t === 'literal') return String(text.value);
  if (text.t !== 'template') return showExpr(text);
  return text.parts.map((part) => (typeof part === 'string' ? part : `{${showExpr(part)}}`)).join('');
}

function toDetails(lines: Line[]): NodeDetail[] {
  return lines.flatMap(([key, text]) => (text === undefined ? [] : [{ key, text }]));
}
