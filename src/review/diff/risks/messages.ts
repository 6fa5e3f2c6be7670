// The phrases that the messages of risks are built from.
import type { Tool } from '../../../plan/definition.ts';
import { truncate } from '../../../plan/wording.ts';
import { exprText, setText } from '../facets.ts';
import { type FlowNode, isOffer, type NodeSetting } from '../flow/node.ts';

const MAX_QUOTE_LENGTH = 100;

/** A phrase for each kind of region, worded to follow "runs". `ID` is replaced by the id of the region's step. */
export const REGION_PHRASES: Partial<Record<FlowNode['kind'], string>> = {
  for_each: 'for each item in the `for_each` of ID',
  repeat: 'in the rounds of ID',
  parallel: 'side by side with other steps in ID',
  branch: 'in the branch ID',
  lock: 'under the lock of ID',
  retry: 'under the retry of ID',
  timeout: 'under the timeout of ID',
  try: 'with the fallback ID to carry on if it fails',
  fallback: 'as the fallback ID',
  undoable: 'with the undo ID',
  undo: 'as the undo ID',
  finalized: 'before the `finally` step ID',
  finally: 'under `finally`',
  revertible: 'with the rollback ID',
  rollback: 'under `rollback`',
  judge: 'under `judge`',
};

/** Why a new lock is a risk in steps that run side by side. */
export const LOCK_RACE = 'so a failure in another branch or item may stop it while it waits for its turn';

/** Says why a tool counts as a write, worded to follow "is". */
export function describeWrite({ effect, audience }: Tool): string {
  if (effect === 'read') return audience ?? 'told by its caller where to send a secret';
  return `${audience ? 'public and ' : ''}${effect === 'write' ? 'a write' : effect}`;
}

/**
 * Describes who is newly allowed by a list of roles, or returns undefined if nobody is. An absent list allows everyone.
 */
export function widenedRoles(oldRoles: string[] | undefined, newRoles: string[] | undefined): string | undefined {
  const added = newRoles?.filter((role) => !oldRoles?.includes(role));
  if (!oldRoles || added?.length === 0) return undefined;
  return added ? `the roles \`${setText(added)}\` too` : 'anyone';
}

export function quoteSetting(setting: NodeSetting | undefined): string | undefined {
  const written = setting?.written;
  const text = typeof written === 'string' ? written : exprText(written);
  return text && `\`${truncate(text, MAX_QUOTE_LENGTH)}\``;
}

export function describeSettingChange(
  node: FlowNode,
  label: string,
  oldSetting: NodeSetting | undefined,
  newSetting: NodeSetting | undefined,
): string {
  if (label === 'handoff') return `${newSetting ? 'now' : 'no longer'} hands the whole conversation over`;
  if (isOffer(node) && !label.startsWith('with')) return `shows the model another \`${label}\``;
  if (!newSetting) return `no longer has \`${label}\`${isOffer(node) ? ' fixed' : ''}`;
  const [before, after] = [quoteSetting(oldSetting), quoteSetting(newSetting)];
  if (!oldSetting && after) return `now has \`${label}\` set to ${after}`;
  return before && after && before !== after
    ? `has \`${label}\` changed from ${before} to ${after}`
    : `has another \`${label}\``;
}
