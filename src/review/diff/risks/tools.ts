import type { Expr } from '../../../expr/tree.ts';
import { canonical } from '../../../expr/value.ts';
import type { HttpImplementation, Tool } from '../../../plan/definition.ts';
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
import { causeOfCodeChange, changedCode, findExternalAccess } from './code.ts';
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
const WORDS: Record<string, string> = {
  host: 'has another host',
  mcp: 'calls another MCP tool or server',
  input: 'has other defaults in its `input`',
};
const DATA_FILE = /\.(md|txt|json|ya?ml|csv|tsv)$/i;

export function changedToolRisks(before: Tool, after: Tool, context: RiskContext): RiskyChange[] {
  const find = (part: string, code: RiskCode, what: string | false | undefined): RiskyChange[] =>
    what ? [riskInPart(after, part, code, `${showRef(after)} ${what}`)] : [];
  const isCalled = context.head.calls.callsTo(after).length > 0;
  const effects = `went from \`effect: ${before.effect}\` to \`effect: ${after.effect}\``;
  const isPublic = after.audience === 'public';
  return [
    ...find('effect', 'effect-weakened', EFFECT_RANK[after.effect] < EFFECT_RANK[before.effect] && effects),
    ...find(
      'effect',
      'new-reach',
      isCalled && EFFECT_RANK[after.effect] > EFFECT_RANK[before.effect] && `${effects}, and has callers`,
    ),
    ...find(
      'audience',
      'effect-weakened',
      before.audience && !isPublic && 'is no longer `audience: public`, so sensitive data may reach it',
    ),
    ...find(
      'audience',
      'new-reach',
      isCalled && !before.audience && isPublic && 'is now `audience: public`, and has callers',
    ),
    ...find(
      'idempotent',
      'effect-weakened',
      after.idempotent &&
        !before.idempotent &&
        after.effect !== 'read' &&
        'is now `idempotent`, so a call may be repeated',
    ),
    ...find(
      'idempotent',
      'write-changed',
      before.idempotent &&
        !after.idempotent &&
        after.effect !== 'read' &&
        isCalled &&
        'is no longer `idempotent`, so a call that may have had its effect is not repeated',
    ),
    ...find('rate', 'protection-weakened', rateRaised(before, after)),
    ...newCapabilityRisks(before, after, context),
    ...[callChanged, codeChanged, outputDefaultsChanged].flatMap((compare) => compare(before, after, context)),
  ];
}

/** What a tool is newly given or newly able to do. `before` is absent for a new tool. */
export function newCapabilityRisks(before: Tool | undefined, after: Tool, context: RiskContext): RiskyChange[] {
  const find = (code: RiskCode, what: string): RiskyChange =>
    riskInPart(after, IMPLEMENTATION, code, `${showRef(after)} ${what}`);
  const findings = after.secrets
    .filter((secret) => !before?.secrets.includes(secret))
    .map((secret) => find('new-secret', `is now given the secret \`${secret}\``));
  const { implementation: run, effect } = after;
  if (!before && effect === 'read' && run.via === 'http' && ![...SAFE_METHODS, 'POST'].includes(run.method)) {
    findings.push(find('effect-weakened', `has \`effect: read\`, but sends ${run.method}`));
  }
  // A new tool that is said to write is judged where it is called.
  const files = before ? changedCode(before, after, context) : [];
  if (before ? files.length === 0 : effect !== 'read') return findings;
  const known = before ? findExternalAccess(before, context.base) : new Map();
  for (const [way, file] of findExternalAccess(after, context.head)) {
    if (known.has(way)) continue;
    const message = `The code of ${showRef(after)} newly uses \`${way}\`, in \`${file}\``;
    findings.push({
      code: 'new-import',
      message,
      subject: after,
      cause: before ? causeOfCodeChange(file, files, after, context) : partKey(after, 'added'),
    });
  }
  return findings;
}

function rateRaised({ rate: was }: Tool, { rate: is }: Tool): string | undefined {
  if (!was || (is && is.calls <= was.calls && is.calls / is.per <= was.calls / was.per)) return undefined;
  return is ? `has its \`rate\` raised to ${is.calls}/${showDuration(is.per)}` : 'no longer has a `rate`';
}

/** The code of a risk, and the end of its sentence. Undefined for no risk. */
type Verdict = [code: RiskCode, more: string] | undefined;

const MAY_WRITE: Verdict = ['effect-weakened', ', and nothing shows that it only reads'];

function bearingOn(effect: EffectNode | undefined): Verdict {
  return effect && [riskCodeFor(effect, 'guard-weakened'), `, which bears on ${showEffect(effect)}`];
}

/** What depends on the result of a tool, or on whether it succeeds. */
function readerOf(tool: Tool, { uses }: RiskContext): EffectNode | undefined {
  const { decides, reads } = uses.of(tool);
  return [...reads.values()][0] ?? decides;
}

/** All that a call does counts if the tool writes. Otherwise what counts is its secrets, and what reads it. */
function callChanged(before: Tool, after: Tool, context: RiskContext): RiskyChange[] {
  const writes = writeSeverity(before) + writeSeverity(after) > 0;
  const isSafe = [before, after].every(
    ({ implementation: run }) => run.via === 'http' && SAFE_METHODS.includes(run.method),
  );
  const isJudged = context.now.powersOf(after).guard !== undefined;
  const judge = (label: string, old: Term, now: Term): Verdict => {
    if (label === 'lock' && old === ABSENT)
      return context.uses.of(after).racesWith && ['write-changed', `, ${LOCK_RACE}`];
    if (label === 'lock') return writes || readerOf(after, context) ? ['protection-weakened', ''] : undefined;
    if (label === 'host')
      return after.secrets.length > 0 ? ['secret-redirected', ` for \`${setText(after.secrets)}\``] : undefined;
    // Another path on the same host takes a secret nowhere new.
    const movesSecret = label === 'http.url' ? secretsIn(old) !== secretsIn(now) : secretsIn(old) + secretsIn(now) > 0;
    if (movesSecret) return ['secret-redirected', ''];
    if (writes) return ['write-changed', ''];
    if (label === 'input' && isJudged) return ['guard-weakened', ', which a policy judges'];
    if (label === 'retry' || (label === 'timeout' && !catchesAny(context.uses.of(after), 'timeout'))) return undefined;
    return isSafe || label === 'input' || label === 'timeout' ? bearingOn(readerOf(after, context)) : MAY_WRITE;
  };

  const terms = new TermComparer(() => true);
  const [was, is] = [partsOf(before, context.old, isJudged), partsOf(after, context.now, isJudged)];
  return [...new Set([...is.keys(), ...was.keys()])].flatMap((label) => {
    const [old, now] = [was.get(label) ?? ABSENT, is.get(label) ?? ABSENT];
    const mismatches = terms.mismatches(old, now);
    const [code, more] = (mismatches.length > 0 && judge(label, old, now)) || [];
    if (!code) return [];
    const part = /^(lock|retry|timeout|input)$/.test(label) ? label : IMPLEMENTATION;
    const verb = !was.has(label) ? 'now has' : is.has(label) ? 'has another' : 'no longer has';
    const what = (was.has(label) && is.has(label) && WORDS[label]) || `${verb} \`${label}\``;
    return mismatches.map((one) => riskInPart(after, part, code, `${showRef(after)} ${what}${more}`, one));
  });
}

function codeChanged(before: Tool, after: Tool, context: RiskContext): RiskyChange[] {
  const judge = (file: string): Verdict => {
    if (writeSeverity(before) + writeSeverity(after) > 0) return ['write-changed', ''];
    if (after.secrets.length > 0) return ['secret-redirected', `, and is given \`${setText(after.secrets)}\``];
    // Only a handler's imports can be followed, so of any other program nothing is known.
    const bearing = bearingOn(readerOf(after, context));
    if (DATA_FILE.test(file)) return bearing;
    if (after.implementation.via !== 'handler') return MAY_WRITE;
    return bearing ?? (findExternalAccess(before, context.base).has('node:child_process') ? MAY_WRITE : undefined);
  };
  const files = changedCode(before, after, context);
  return files.flatMap((file): RiskyChange | [] => {
    const [code, more] = judge(file) ?? [];
    const message = `${showRef(after)} runs with another \`${file}\`${more}`;
    return code ? { code, message, subject: after, cause: causeOfCodeChange(file, files, after, context) } : [];
  });
}

function outputDefaultsChanged(before: Tool, after: Tool, { uses }: RiskContext): RiskyChange[] {
  const source: FlowSource = { kind: 'part', definition: after, part: 'output' };
  const [was, is] = [
    withSchemaDefaults(term('result'), before.output, source),
    withSchemaDefaults(term('result'), after.output, source),
  ];
  if (isSameTerm(was, is)) return [];
  return [...uses.of(after).reads].flatMap(([field, effect]) => {
    const [code, more] =
      ((field === WHOLE_RESULT || !isSameTerm(fieldTerm(was, field), fieldTerm(is, field))) && bearingOn(effect)) || [];
    return code
      ? riskInPart(after, 'output', code, `${showRef(after)} has other defaults in its \`output\`${more}`)
      : [];
  });
}

/** What decides a call, by key. Code and policies see the whole input, and a request only what it reads. */
function partsOf(tool: Tool, version: CatalogVersion, isJudged: boolean): Map<string, Term> {
  const { implementation: run, retry, lock } = tool;
  const input = withSchemaDefaults(term('input'), tool.input, { kind: 'part', definition: tool, part: 'input' });
  const compute = (expr: Expr | undefined): Term => exprToTerm(expr, { names: { input, vars: version.vars } });
  const parts = new Map([['timeout', literal(tool.timeout)]]);
  if (retry) parts.set('retry', literal(canonical([retry.attempts, setText(retry.errors)])));
  if (lock) parts.set('lock', compute(lock));
  if (isJudged || run.via !== 'http') parts.set('input', input);
  if (run.via === 'http') return new Map([...requestOf(run, compute), ...parts]);
  // The name of a tool's only file decides nothing, and its content is compared as code.
  const isAlone = version.side.code.tools.get(tool.name)?.files.length === 1;
  const words = run.via === 'command' && isAlone && run.argv.map((word) => (typeof word === 'string' ? word : null));
  parts.set(
    run.via,
    literal(words ? canonical(words) : ((definitionFacets(tool).command as string | undefined) ?? true)),
  );
  if (run.via === 'mcp') parts.set('mcp', literal([version.settingKey('servers', run.server), run.tool]));
  return parts;
}

function requestOf(run: HttpImplementation, compute: (expr: Expr | undefined) => Term): [string, Term][] {
  const url = urlTerm(run.url, compute);
  const bodies = (['query', 'headers', 'json', 'form'] as const).flatMap((key): [string, Term][] => {
    const [expr, value] = [run[key], compute(run[key])];
    const names = expr?.t === 'object' ? [...(value.fields?.keys() ?? [])] : [];
    if (names.length > 0) return names.map((name) => [`http.${key}.${name}`, fieldTerm(value, name)]);
    return expr ? [[`http.${key}`, value]] : [];
  });
  return [['host', hostTerm(url)], ['http.method', literal(run.method)], ['http.url', url], ...bodies];
}

function secretsIn({ op, args }: Term): number {
  return args.reduce((sum, arg) => sum + secretsIn(arg), Number(op === 'secrets'));
}
