import { visitExpr } from '../expr/tree.ts';
import type { Json } from '../expr/value.ts';
import type { Tool } from '../plan/definition.ts';
import { type Policy, policyCovers } from '../plan/settings.ts';
import { asItemList, fieldsOf, itemAt, itemToJson, setText, toYamlItem, type YamlItem } from '../yaml-edit/item.ts';
import type { MigrationContext } from './context.ts';
import { rewriteReads } from './reads.ts';

/** Whatever judged the calls of the old tool goes on judging them, and what can still call it stays judged. */
export function rewritePolicies(job: MigrationContext): void {
  const { plan } = job.compilation;
  const [old, successor] = [job.old, plan.find(job.request.successor)];
  if (old.kind === 'workflow' || old.kind === 'agent') askAboutCallers(job);
  if (old.kind !== 'tool' || successor?.kind !== 'tool') return;
  const policies = plan.settings.policies.filter((policy) => policyCovers(policy, old));
  // From the last, since a policy that is added shifts those after it.
  for (const policy of policies.toReversed()) {
    if (!job.isInPack(policy)) rewritePolicy(job, policy, old, successor);
    else if (!policyCovers(policy, successor)) {
      const message = `is judged by the policy ${policy.name}, which does not cover ${successor.name}. Copy it to tenon.yaml for both, and list it under \`without_policies\`.`;
      job.ask('input', [], job.compilation.origins.of(policy), message);
    }
  }
}

/** A condition that names the old caller would stop holding for the same work. */
function askAboutCallers(job: MigrationContext): void {
  const { plan, origins } = job.compilation;
  const { old, successor } = job.request;
  for (const { name, if: condition } of plan.settings.policies) {
    const words = new Set<Json>();
    if (!condition) continue;
    visitExpr(condition, (node) => {
      if (node.t === 'literal') words.add(node.value);
      if (node.t === 'member' && node.object.t === 'name') words.add(`${node.object.name}.${node.name}`);
    });
    if (!words.has(`caller.${old.kind}`) || !words.has(old.name) || words.has(successor.name)) continue;
    const message = `is judged by the policy ${name} where ${old.name} is the caller. Make it name ${successor.name} too.`;
    job.ask('input', [], origins.of(condition), message);
  }
}

function rewritePolicy(job: MigrationContext, policy: Policy, old: Tool, successor: Tool): void {
  const place = job.compilation.origins.of(policy);
  const written = job.files.at(place) as YamlItem;
  const tools = itemAt(written, ['tools']);
  const names = asItemList(tools);
  const named = names.find(({ value }) => value === old.name);
  const isCovered = policyCovers({ ...policy, successors: [] }, successor);
  if (policy.effects && !policy.effects.includes(successor.effect)) {
    if (policy.decision === 'allow' || policyCovers(policy, successor)) return;
    const message = `would no longer be judged by the policy ${policy.name}: ${successor.name} has the effect ${successor.effect}. Change one of them first.`;
    job.ask('input', [], place, message);
    return;
  }

  const copy = toYamlItem(itemToJson(written));
  const condition = itemAt(copy, ['if']);
  if (policy.if) {
    rewriteReads(job, policy.if, {
      mapping: job.mappings.input,
      partOf: (expr) => (expr.t === 'name' && expr.name === 'input' ? [] : undefined),
      itemAt: () => condition,
    });
  }
  const isRetired = named !== undefined && old.deprecated !== undefined;
  if (!condition?.splices) {
    if (!tools || (isCovered && !isRetired)) return;
    if (isCovered) tools.value = names.filter((name) => name !== named);
    else if (isRetired) setText(named, successor.name);
    else
      tools.value = [
        ...(Array.isArray(tools.value) ? names : [toYamlItem(tools.value as string)]),
        toYamlItem(successor.name),
      ];
  } else if (isRetired && names.length === 1) {
    setText(named, successor.name);
    (itemAt(written, ['if']) as YamlItem).splices = condition.splices;
  } else if (isCovered) {
    const message = `is read by the policy ${policy.name}, which matches both tools. Make it name ${old.name} and not ${successor.name} first.`;
    job.ask('input', [], place, message);
  } else {
    // One condition cannot read both shapes, so the successor gets a policy of its own.
    if (isRetired && tools) tools.value = names.filter((name) => name !== named);
    fieldsOf(copy)
      ?.set('name', toYamlItem(`${policy.name}_${successor.name}`))
      .set('tools', toYamlItem([successor.name]));
    const all = asItemList(job.files.at({ ...place, path: place.path.slice(0, -1) }));
    all.splice(all.indexOf(written) + 1, 0, copy);
  }
}
