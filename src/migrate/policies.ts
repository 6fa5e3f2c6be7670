import { visitExpr } from '../expr/tree.ts';
import type { Json } from '../expr/value.ts';
import type { Tool } from '../plan/definition.ts';
import { type Policy, policyCovers } from '../plan/settings.ts';
import { asItemList, fieldsOf, itemAt, itemToJson, setText, toYamlItem, type YamlItem } from '../yaml-edit/item.ts';
import type { MigrationContext } from './context.ts';
import { rewriteReads } from './reads.ts';

/**
 * Rewrites policies so that those that covered the old tool cover its replacement. The old tool stays covered for as
 * long as anything can call it.
 */
export function rewritePolicies(context: MigrationContext): void {
  const { plan } = context.compilation;
  const [old, replacement] = [context.old, plan.find(context.request.replacement)];
  if (old.kind === 'workflow' || old.kind === 'agent') askAboutCallers(context);
  if (old.kind !== 'tool' || replacement?.kind !== 'tool') return;
  const policies = plan.settings.policies.filter((policy) => policyCovers(policy, old));
  // This goes from last to first, because an inserted policy shifts the paths of those after it.
  for (const policy of policies.toReversed()) {
    if (!context.isInPack(policy)) rewritePolicy(context, policy, old, replacement);
    else if (!policyCovers(policy, replacement)) {
      const message = `is judged by the policy ${policy.name}, which does not cover ${replacement.name}. Copy it to tenon.yaml for both, and list it under \`without_policies\`.`;
      context.ask('input', [], context.compilation.origins.of(policy), message);
    }
  }
}

/**
 * Asks about each policy whose condition names the old workflow or agent as the caller, since it would not apply to the
 * replacement.
 */
function askAboutCallers(context: MigrationContext): void {
  const { plan, origins } = context.compilation;
  const { old, replacement } = context.request;
  for (const { name, if: condition } of plan.settings.policies) {
    const mentions = new Set<Json>();
    if (!condition) continue;
    visitExpr(condition, (node) => {
      if (node.t === 'literal') mentions.add(node.value);
      if (node.t === 'member' && node.object.t === 'name') mentions.add(`${node.object.name}.${node.name}`);
    });
    if (!mentions.has(`caller.${old.kind}`) || !mentions.has(old.name) || mentions.has(replacement.name)) continue;
    const message = `is judged by the policy ${name} where ${old.name} is the caller. Make it name ${replacement.name} too.`;
    context.ask('input', [], origins.of(condition), message);
  }
}

/** Rewrites one policy that covers the old tool: its `tools` list, and the reads of `input` in its condition. */
function rewritePolicy(context: MigrationContext, policy: Policy, old: Tool, replacement: Tool): void {
  const place = context.compilation.origins.of(policy);
  const written = context.files.itemAt(place) as YamlItem;
  const tools = itemAt(written, ['tools']);
  const names = asItemList(tools);
  const oldEntry = names.find(({ value }) => value === old.name);
  const isCovered = policyCovers({ ...policy, successors: [] }, replacement);
  if (policy.effects && !policy.effects.includes(replacement.effect)) {
    if (policy.decision === 'allow' || policyCovers(policy, replacement)) return;
    const message = `would no longer be judged by the policy ${policy.name}: ${replacement.name} has the effect ${replacement.effect}. Change one of them first.`;
    context.ask('input', [], place, message);
    return;
  }

  const copy = toYamlItem(itemToJson(written));
  const condition = itemAt(copy, ['if']);
  if (policy.if) {
    rewriteReads(context, policy.if, {
      mapping: context.mappings.input,
      pathOf: (expr) => (expr.t === 'name' && expr.name === 'input' ? [] : undefined),
      itemAt: () => condition,
    });
  }
  const isDeprecated = oldEntry !== undefined && old.deprecated !== undefined;
  if (!condition?.splices) {
    if (!tools || (isCovered && !isDeprecated)) return;
    if (isCovered) tools.value = names.filter((name) => name !== oldEntry);
    else if (isDeprecated) setText(oldEntry, replacement.name);
    else
      tools.value = [
        ...(Array.isArray(tools.value) ? names : [toYamlItem(tools.value as string)]),
        toYamlItem(replacement.name),
      ];
  } else if (isDeprecated && names.length === 1) {
    setText(oldEntry, replacement.name);
    (itemAt(written, ['if']) as YamlItem).splices = condition.splices;
  } else if (isCovered) {
    const message = `is read by the policy ${policy.name}, which matches both tools. Make it name ${old.name} and not ${replacement.name} first.`;
    context.ask('input', [], place, message);
  } else {
    // One condition cannot read both shapes of input, so the replacement gets its own copy of the policy.
    if (isDeprecated && tools) tools.value = names.filter((name) => name !== oldEntry);
    fieldsOf(copy)
      ?.set('name', toYamlItem(`${policy.name}_${replacement.name}`))
      .set('tools', toYamlItem([replacement.name]));
    const all = asItemList(context.files.itemAt({ ...place, path: place.path.slice(0, -1) }));
    all.splice(all.indexOf(written) + 1, 0, copy);
  }
}
