// The risks in a new or changed tool: its declared effect, its secrets, the request that it sends and the code that it
// runs. Expressions are compared as terms, which are symbolic values (see `../flow/term.ts`).

import type { Expr } from '../../../expr/tree.ts';
import { assertNever, canonicalJson } from '../../../expr/value.ts';
import type { HttpImplementation, Implementation, Tool, ToolKind } from '../../../plan/definition.ts';
import { showDuration } from '../../../plan/duration.ts';
import { definitionFacets } from '../definition-facets.ts';
import { setText } from '../facets.ts';
import { exprToTerm, withSchemaDefaults } from '../flow/expression.ts';
import type { FlowSource } from '../flow/node.ts';
import { catchesAny, type EffectNode, showEffect, WHOLE_RESULT } from '../flow/relevance.ts';
import { ABSENT, fieldTerm, isSameTerm, literal, type Term, TermComparer, term } from '../flow/term.ts';
import { hostTerm, urlTerm } from '../flow/url.ts';
import { type CatalogVersion, EFFECT_RANK, writeSeverity } from '../flow/version.ts';
import { showRef } from '../report.ts';
import { changedCode, findExternalAccess, groupKeyOfCodeChange } from './code.ts';
import { riskCodeFor } from './flows.ts';
import { LOCK_RACE } from './messages.ts';
import {
  IMPLEMENTATION,
  partKey,
  type RiskCode,
  type RiskContext,
  type RiskyChange,
  riskInPart,
} from './risky-change.ts';

const SAFE_METHODS = ['GET', 'HEAD', 'OPTIONS'];
const CHANGE_PHRASES: Record<string, string> = {
  host: 'has another host',
  mcp: 'calls another MCP tool or server',
  input: 'has other defaults in its `input`',
};
/** Whether `findExternalAccess` can see what each kind of tool does. Any other program must be assumed to write. */
const HAS_INSPECTABLE_CODE: Record<ToolKind, boolean> = { handler: true, command: false, http: false, mcp: false };
const DATA_FILE = /\.(md|txt|json|ya?ml|csv|tsv)$/i;

/** Runs every rule for a tool that both versions have. */
export function changedToolRisks(before: Tool, after: Tool, context: RiskContext): RiskyChange[] {
  const riskIf = (part: string, code: RiskCode, what: string | false | undefined): RiskyChange[] =>
    what ? [riskInPart(after, part, code, `${showRef(after)} ${what}`)] : [];
  const isCalled = context.head.calls.callsTo(after).length > 0;
  const effects = `went from \`effect: ${before.effect}\` to \`effect: ${after.effect}\``;
  const isPublic = after.audience === 'public';
  return [
    ...riskIf('effect', 'effect-weakened', EFFECT_RANK[after.effect] < EFFECT_RANK[before.effect] && effects),
    ...riskIf(
      'effect',
      'new-reach',
      isCalled && EFFECT_RANK[after.effect] > EFFECT_RANK[before.effect] && `${effects}, and has callers`,
    ),
    ...riskIf(
      'audience',
      'effect-weakened',
      before.audience && !isPublic && 'is no longer `audience: public`, so sensitive data may reach it',
    ),
    ...riskIf(
      'audience',
      'new-reach',
      isCalled && !before.audience && isPublic && 'is now `audience: public`, and has callers',
    ),
    ...riskIf(
      'idempotent',
      'effect-weakened',
      after.idempotent &&
        !before.idempotent &&
        after.effect !== 'read' &&
        'is now `idempotent`, so a call may be repeated',
    ),
    ...riskIf(
      'idempotent',
      'write-changed',
      before.idempotent &&
        !after.idempotent &&
        after.effect !== 'read' &&
        isCalled &&
        'is no longer `idempotent`, so a call that may have had its effect is not repeated',
    ),
    ...riskIf('rate', 'protection-weakened', rateRaised(before, after)),
    ...newCapabilityRisks(before, after, context),
    ...[callRisks, codeRisks, outputDefaultRisks].flatMap((compare) => compare(before, after, context)),
  ];
}

/** Reports the secrets and the access that a tool newly has. `before` is undefined for a new tool. */
export function newCapabilityRisks(before: Tool | undefined, after: Tool, context: RiskContext): RiskyChange[] {
  const risk = (code: RiskCode, what: string): RiskyChange =>
    riskInPart(after, IMPLEMENTATION, code, `${showRef(after)} ${what}`);
  const changes = after.secrets
    .filter((secret) => !before?.secrets.includes(secret))
    .map((secret) => risk('new-secret', `is now given the secret \`${secret}\``));
  const { implementation, effect } = after;
  const method = methodOf(implementation);
  if (!before && effect === 'read' && method !== undefined && ![...SAFE_METHODS, 'POST'].includes(method)) {
    changes.push(risk('effect-weakened', `has \`effect: read\`, but sends ${method}`));
  }
  // A new tool that declares that it writes is reported where it is called, so only the code of a new read is searched.
  const files = before ? changedCode(before, after, context) : [];
  if (before ? files.length === 0 : effect !== 'read') return changes;
  const known = before ? findExternalAccess(before, context.base) : new Map();
  for (const [access, file] of findExternalAccess(after, context.head)) {
    if (known.has(access)) continue;
    const message = `The code of ${showRef(after)} newly uses \`${access}\`, in \`${file}\``;
    changes.push({
      code: 'new-import',
      message,
      subject: after,
      groupKey: before ? groupKeyOfCodeChange(file, files, after, context) : partKey(after, 'added'),
    });
  }
  return changes;
}

/** Returns the HTTP method of a tool's calls, which hints at whether they write, or undefined if there is none. */
function methodOf(implementation: Implementation): string | undefined {
  switch (implementation.via) {
    case 'http':
      return implementation.method;
    case 'handler':
    case 'command':
    case 'mcp':
      return undefined;
    default:
      return assertNever(implementation);
  }
}

function rateRaised({ rate: oldRate }: Tool, { rate: newRate }: Tool): string | undefined {
  if (
    !oldRate ||
    (newRate && newRate.calls <= oldRate.calls && newRate.calls / newRate.per <= oldRate.calls / oldRate.per)
  )
    return undefined;
  return newRate
    ? `has its \`rate\` raised to ${newRate.calls}/${showDuration(newRate.per)}`
    : 'no longer has a `rate`';
}

/** A risk code and the end of its message, or undefined if there is no risk. */
type Assessment = [code: RiskCode, suffix: string] | undefined;

const MAY_WRITE: Assessment = ['effect-weakened', ', and nothing shows that it only reads'];

function assessByEffect(effect: EffectNode | undefined): Assessment {
  return effect && [riskCodeFor(effect, 'guard-weakened'), `, which bears on ${showEffect(effect)}`];
}

/** Returns an effect that depends on a tool's result or on its success. */
function dependentEffect(tool: Tool, { usage }: RiskContext): EffectNode | undefined {
  const { dependsOnSuccess, reads } = usage.of(tool);
  return [...reads.values()][0] ?? dependsOnSuccess;
}

/**
 * Compares the call that a tool makes. For a tool that writes, every difference is a risk. For a read, a difference is
 * a risk only if it involves a secret or something depends on the result.
 */
function callRisks(before: Tool, after: Tool, context: RiskContext): RiskyChange[] {
  const writes = writeSeverity(before) + writeSeverity(after) > 0;
  const isSafe = [before, after].every(({ implementation }) => SAFE_METHODS.includes(methodOf(implementation) ?? ''));
  const isUnderPolicy = context.headVersion.capabilitiesOf(after).guard !== undefined;
  const assess = (label: string, oldTerm: Term, newTerm: Term): Assessment => {
    if (label === 'lock' && oldTerm === ABSENT)
      return context.usage.of(after).concurrentWrite && ['write-changed', `, ${LOCK_RACE}`];
    if (label === 'lock') return writes || dependentEffect(after, context) ? ['protection-weakened', ''] : undefined;
    if (label === 'host')
      return after.secrets.length > 0 ? ['secret-redirected', ` for \`${setText(after.secrets)}\``] : undefined;
    // Another path on the same host does not send a secret anywhere new.
    const movesSecret =
      label === 'http.url'
        ? countSecrets(oldTerm) !== countSecrets(newTerm)
        : countSecrets(oldTerm) + countSecrets(newTerm) > 0;
    if (movesSecret) return ['secret-redirected', ''];
    if (writes) return ['write-changed', ''];
    if (label === 'input' && isUnderPolicy) return ['guard-weakened', ', which a policy judges'];
    if (label === 'retry' || (label === 'timeout' && !catchesAny(context.usage.of(after), 'timeout'))) return undefined;
    return isSafe || label === 'input' || label === 'timeout'
      ? assessByEffect(dependentEffect(after, context))
      : MAY_WRITE;
  };

  const comparer = new TermComparer(() => true);
  const [oldTerms, newTerms] = [
    callTerms(before, context.baseVersion, isUnderPolicy),
    callTerms(after, context.headVersion, isUnderPolicy),
  ];
  return [...new Set([...newTerms.keys(), ...oldTerms.keys()])].flatMap((label) => {
    const [oldTerm, newTerm] = [oldTerms.get(label) ?? ABSENT, newTerms.get(label) ?? ABSENT];
    const mismatches = comparer.mismatches(oldTerm, newTerm);
    const [code, suffix] = (mismatches.length > 0 && assess(label, oldTerm, newTerm)) || [];
    if (!code) return [];
    const part = /^(lock|retry|timeout|input)$/.test(label) ? label : IMPLEMENTATION;
    const verb = !oldTerms.has(label) ? 'now has' : newTerms.has(label) ? 'has another' : 'no longer has';
    const what = (oldTerms.has(label) && newTerms.has(label) && CHANGE_PHRASES[label]) || `${verb} \`${label}\``;
    return mismatches.map((mismatch) => riskInPart(after, part, code, `${showRef(after)} ${what}${suffix}`, mismatch));
  });
}

function codeRisks(before: Tool, after: Tool, context: RiskContext): RiskyChange[] {
  const assess = (file: string): Assessment => {
    if (writeSeverity(before) + writeSeverity(after) > 0) return ['write-changed', ''];
    if (after.secrets.length > 0) return ['secret-redirected', `, and is given \`${setText(after.secrets)}\``];
    const byEffect = assessByEffect(dependentEffect(after, context));
    if (DATA_FILE.test(file)) return byEffect;
    if (!HAS_INSPECTABLE_CODE[after.implementation.via]) return MAY_WRITE;
    return byEffect ?? (findExternalAccess(before, context.base).has('node:child_process') ? MAY_WRITE : undefined);
  };
  const files = changedCode(before, after, context);
  return files.flatMap((file): RiskyChange | [] => {
    const [code, suffix] = assess(file) ?? [];
    const message = `${showRef(after)} runs with another \`${file}\`${suffix}`;
    return code ? { code, message, subject: after, groupKey: groupKeyOfCodeChange(file, files, after, context) } : [];
  });
}

function outputDefaultRisks(before: Tool, after: Tool, { usage }: RiskContext): RiskyChange[] {
  const source: FlowSource = { kind: 'part', definition: after, part: 'output' };
  const [oldTerm, newTerm] = [
    withSchemaDefaults(term('result'), before.output, source),
    withSchemaDefaults(term('result'), after.output, source),
  ];
  if (isSameTerm(oldTerm, newTerm)) return [];
  return [...usage.of(after).reads].flatMap(([field, effect]) => {
    const [code, suffix] =
      ((field === WHOLE_RESULT || !isSameTerm(fieldTerm(oldTerm, field), fieldTerm(newTerm, field))) &&
        assessByEffect(effect)) ||
      [];
    return code
      ? riskInPart(after, 'output', code, `${showRef(after)} has other defaults in its \`output\`${suffix}`)
      : [];
  });
}

/**
 * Returns the terms that determine a tool's call, by YAML key. Code and policies see the whole input, whereas an HTTP
 * request depends only on the fields that it reads.
 */
function callTerms(tool: Tool, version: CatalogVersion, isUnderPolicy: boolean): Map<string, Term> {
  const { implementation, retry, lock } = tool;
  const input = withSchemaDefaults(term('input'), tool.input, { kind: 'part', definition: tool, part: 'input' });
  const compute = (expr: Expr | undefined): Term => exprToTerm(expr, { names: { input, vars: version.vars } });
  const parts = new Map([['timeout', literal(tool.timeout)]]);
  if (retry) parts.set('retry', literal(canonicalJson([retry.attempts, setText(retry.errors)])));
  if (lock) parts.set('lock', compute(lock));
  if (isUnderPolicy) parts.set('input', input);
  switch (implementation.via) {
    case 'http':
      return new Map([...requestTerms(implementation, compute), ...parts]);
    case 'handler':
      return parts.set('input', input).set('handler', literal(true));
    case 'command': {
      // If a tool has only one file, the file's name does not matter, and its content is compared as code.
      const hasOneFile = version.side.code.tools.get(tool.name)?.files.length === 1;
      const command = hasOneFile
        ? canonicalJson(implementation.argv.map((word) => (typeof word === 'string' ? word : null)))
        : (definitionFacets(tool).command as string);
      return parts.set('input', input).set('command', literal(command));
    }
    case 'mcp': {
      const server = version.settingKey('servers', implementation.server);
      return parts.set('input', input).set('mcp', literal([server, implementation.tool]));
    }
    default:
      return assertNever(implementation);
  }
}

function requestTerms(http: HttpImplementation, compute: (expr: Expr | undefined) => Term): [string, Term][] {
  const url = urlTerm(http.url, compute);
  const bodies = (['query', 'headers', 'json', 'form'] as const).flatMap((key): [string, Term][] => {
    const [expr, value] = [http[key], compute(http[key])];
    const names = expr?.t === 'object' ? [...(value.fields?.keys() ?? [])] : [];
    if (names.length > 0) return names.map((name) => [`http.${key}.${name}`, fieldTerm(value, name)]);
    return expr ? [[`http.${key}`, value]] : [];
  });
  return [['host', hostTerm(url)], ['http.method', literal(http.method)], ['http.url', url], ...bodies];
}

function countSecrets({ op, args }: Term): number {
  return args.reduce((sum, arg) => sum + countSecrets(arg), Number(op === 'secrets'));
}
