// Finds the changes that break callers outside the catalog: the people who start a routine or talk to it, and the
// services that post to its webhooks.
import { chatOf, type Definition } from '../../plan/definition.ts';
import { type Ref, refKey, type Schema } from '../../plan/reference.ts';
import { hookPath, type WebhookTrigger, webhooksOf } from '../../plan/trigger.ts';
import { whyCannotStart } from '../../runtime/core/authorization.ts';
import { UNKNOWN } from '../../types/index.ts';
import { type CompatibilityChange, type ContractShape, compareContract } from '../breaking/index.ts';
import { setText } from './facets.ts';
import type { CallerImpact } from './report.ts';
import type { DiffSide, DiffSides } from './sides.ts';

/** Returns the roles that may start a definition directly, besides administrators, or undefined if anyone may. */
export function startersOf(definition: Definition, { plan }: DiffSide): string[] | undefined {
  if ('starters' in definition) return definition.starters;
  return whyCannotStart(plan, definition, { name: '' }) ? [] : undefined;
}

/**
 * Returns the routines whose starters may have changed. That includes callees of changed routines, because who may
 * start a routine depends on what calls it.
 */
export function routinesToCheckForStarters(changed: Ref[], { base, head }: DiffSides): Definition[] {
  const routines = changed.filter(({ kind }) => kind !== 'tool');
  const withCallers = [...routines, ...head.calls.callersOf(...routines)];
  const candidates = [...routines, ...base.calls.calleesOf(...routines), ...head.calls.calleesOf(...withCallers)];
  return [...new Map(candidates.map((ref) => [refKey(ref), ref])).values()].flatMap((ref) =>
    ref.kind === 'tool' ? [] : (head.plan.find(ref) ?? []),
  );
}

/** Reports a breaking change if someone who could start a routine no longer can. */
export function compareStarters(before: Definition, after: Definition, { base, head }: DiffSides): CallerImpact[] {
  const [oldRoles, newRoles] = [startersOf(before, base), startersOf(after, head)];
  const lost = oldRoles?.filter((role) => !newRoles?.includes(role));
  if (!newRoles || lost?.length === 0) return [];
  let message = `may now be started only by the roles \`${setText(newRoles)}\``;
  if (lost) message = `may no longer be started by the roles \`${setText(lost)}\``;
  if (newRoles.length === 0) message = 'may now be started only by administrators, since another definition calls it';
  return [{ direction: 'start', level: 'breaking', field: '', message }];
}

/** Lists what a change means for the users of a chat, and for the states that their conversations have stored. */
export function compareChats(before: Definition, after: Definition, { base, head }: DiffSides): CallerImpact[] {
  const [oldChat, newChat] = [chatOf(before), chatOf(after)];
  const breaks = (message: string): CallerImpact[] => [{ direction: 'start', level: 'breaking', field: '', message }];
  if (!oldChat) return [];
  if (!newChat) return breaks('no longer has `chat`, so its conversations cannot go on');
  const [oldState, newState] = [oldChat.state, newChat.state];
  if (base.origins.isBroken(oldState) || head.origins.isBroken(newState)) return [];
  if (oldState === undefined)
    return newState === undefined ? [] : breaks('now has a `state`, so clients of `/v1/chat/completions` are refused');
  const contractOf = (schema: Schema = { type: 'object', properties: {} }): ContractShape => ({
    schema,
    type: UNKNOWN,
  });
  return compareContract('input', contractOf(oldState), contractOf(newState)).map((change) => ({
    ...change,
    direction: 'state',
  }));
}

/** Lists the changes that break the senders of a workflow's webhooks. */
export function compareWebhookContracts(
  before: Definition,
  after: Definition,
  { base, head }: DiffSides,
): CallerImpact[] {
  const path = hookPath(after.name);
  return webhooksOf(before).flatMap((oldHook) => {
    const candidates = webhooksOf(after).filter(
      ({ signature, send }) => signature === oldHook.signature && send === oldHook.send,
    );
    if (candidates.length === 0) {
      const action = oldHook.send === undefined ? 'starts runs' : `sends \`${oldHook.send}\``;
      const message = `no longer ${action} for requests with a \`${oldHook.signature}\` signature`;
      return { direction: 'input', level: 'breaking', field: path, message };
    }
    if (base.origins.isBroken(oldHook.schema) || candidates.some(({ schema }) => head.origins.isBroken(schema)))
      return [];
    const [fewestBreaks = []] = candidates
      .map((candidate) => compareBodies(oldHook, candidate))
      .sort((a, b) => a.length - b.length);
    return fewestBreaks.map(
      (change): CallerImpact => ({ ...change, direction: 'input', field: `${path} ${change.field || 'body'}` }),
    );
  });
}

function compareBodies(oldHook: WebhookTrigger, newHook: WebhookTrigger): CompatibilityChange[] {
  const contractOf = ({ schema = true }: WebhookTrigger): ContractShape => ({ schema, type: UNKNOWN });
  return compareContract('input', contractOf(oldHook), contractOf(newHook)).filter(
    ({ level }) => level !== 'compatible',
  );
}
