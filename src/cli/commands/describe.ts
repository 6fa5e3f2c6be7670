// `tenon describe`: prints one definition's contract, its callers and callees, and its history in git.
import { type CommandAction, printJson } from '../../commands/program.ts';
import { tableLines } from '../../commands/render/table.ts';
import { assertNever } from '../../expr/value.ts';
import { CallGraph } from '../../plan/call-graph.ts';
import { chatOf, type Definition, type Deprecation, hasInferredOutput } from '../../plan/definition.ts';
import { type CallLink, callLinksOf, startOverview, type TriggerOverview, toolOverview } from '../../plan/overview.ts';
import {
  type DefinitionDetails,
  type ModelSummary,
  type SchemaSummary,
  summarizeDefinition,
  summarizeSchema,
} from '../../review/describe.ts';
import { type FileHistory, fileHistory } from '../../source/history.ts';
import { isMountPath } from '../../source/mounts.ts';
import { PACK_RECORD_FILE } from '../../source/pack-record.ts';
import { typeOfSchema } from '../../types/index.ts';
import { compileValidCatalog } from '../catalog.ts';
import { definitionFromArguments, listingOf } from '../lookup.ts';

const MAX_COMMITS = 10;

const describe: CommandAction<object> = async (args, { json }) => {
  const compilation = await compileValidCatalog({ json, lock: false });
  const { plan, origins, typing, tree } = compilation;
  const definition = definitionFromArguments(plan, args);
  const { kind } = definition;
  const graph = new CallGraph(plan.definitions());
  const { file } = origins.of(definition);
  const state = chatOf(definition)?.state;
  const report = {
    ...listingOf(definition, compilation),
    deprecated: definition.deprecated ?? null,
    ...(definition.kind === 'tool' && toolOverview(definition)),
    ...startOverview(definition),
    ...summarizeDefinition(definition, { plan, origins }),
    input: summarizeSchema(typing.inputOf(definition), definition.input),
    output: {
      ...summarizeSchema(typing.outputOf(definition), definition.output),
      inferred: hasInferredOutput(definition),
    },
    ...(state !== undefined && { state: summarizeSchema(typeOfSchema(state, 'read'), state) }),
    ...callLinksOf(graph, definition),
    history: await fileHistory(
      tree.directory,
      isMountPath(file) ? [PACK_RECORD_FILE] : [file, ...codeFiles(definition)],
    ),
  };
  if (json) printJson(report);
  else {
    const blocks = [
      [
        `${kind} ${definition.name} (${report.file}${report.pack ? `, from the pack ${report.pack}` : ''})`,
        ...tableLines(propertyRows(definition)).map(indented),
      ],
      ...(report.triggers?.length ? [section('Triggers', report.triggers.map(triggerRow))] : []),
      ...behaviourSections(report, definition),
      section('Input', contractRows(report.input)),
      ...(report.state ? [section('State', contractRows(report.state))] : []),
      section(report.output.inferred ? 'Output (inferred)' : 'Output', contractRows(report.output)),
      ...(kind === 'tool' ? [] : [section('Calls', report.calls.map(linkRow))]),
      section('Used by', report.used_by.map(linkRow)),
      ['History', ...historyLines(report.history).map(indented)],
    ];
    process.stdout.write(`${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`);
  }
  return 0;
};
export default describe;

/** The source files that a tool runs. Their commits count as part of the tool's history. */
function codeFiles(definition: Definition): string[] {
  if (definition.kind !== 'tool') return [];
  const { implementation } = definition;
  switch (implementation.via) {
    case 'handler':
      return [implementation.path];
    case 'command':
      return implementation.argv.flatMap((word) => (typeof word === 'string' ? [] : [word.file]));
    case 'http':
    case 'mcp':
      return [];
    default:
      return assertNever(implementation);
  }
}

function historyLines(history: FileHistory | null): string[] {
  if (!history) return ['none: the catalog is not in a git repository'];
  const { commits, shallow, uncommitted } = history;
  const shown = commits.slice(0, MAX_COMMITS);
  const lines = [
    ...(uncommitted ? ['changes that are not committed yet'] : []),
    ...tableLines(
      shown.map(({ date, commit, author, subject }) => [date.slice(0, 10), commit.slice(0, 7), author, subject]),
    ),
    ...(commits.length > shown.length ? [`and ${commits.length - shown.length} earlier; --json lists all`] : []),
    ...(shallow ? ['this clone is shallow: `git fetch --unshallow` brings the earlier history'] : []),
  ];
  return lines.length > 0 ? lines : ['nothing'];
}

function propertyRows(definition: Definition): string[][] {
  const { description, category, owner, deprecated } = definition;
  const properties = {
    description,
    category,
    owner,
    deprecated: deprecated && deprecationText(deprecated),
    chat: chatOf(definition) && 'yes',
    starters: startOverview(definition).starters,
    ...(definition.kind === 'tool' && toolOverview(definition)),
  };
  return rowsOf(properties);
}

/** The sections on a skill's card (keys such as `when` and `requires`), on agent steps and on policies. */
function behaviourSections({ agents = [], card, policies }: DefinitionDetails, { kind }: Definition): string[][] {
  const cardRows = rowsOf({ ...card });
  const policyRows = policies?.map(({ name, decision, approvers, if: condition, reason }) => [
    name,
    [decision, approvers && `by ${approvers.join(' or ')}`, condition && `if ${condition}`, reason && `(${reason})`]
      .filter(Boolean)
      .join(' '),
  ]);
  return [
    ...(cardRows.length > 0 ? [section('Card', cardRows)] : []),
    ...agents.map(({ step, model, fallbacks = [], environments = {}, may_call, ...limits }) =>
      section(kind === 'agent' && agents.length === 1 ? 'Agent' : `Agent at ${step}`, [
        ['model', modelText(model)],
        ...fallbacks.map((fallback) => ['fallback', modelText(fallback)]),
        ...Object.entries(environments).map(([name, chain]) => [`in ${name}`, chain.map(modelText).join(', then ')]),
        ...may_call.map((callee) => [
          callee.handoff ? 'may hand over to' : 'may call',
          `${callee.kind} ${callee.name}${callee.fixed.length > 0 ? `, with ${callee.fixed.join(', ')} fixed` : ''}`,
        ]),
        ...rowsOf(limits),
      ]),
    ),
    ...(policyRows?.length ? [section('Policies', policyRows)] : []),
  ];
}

function modelText({ name, id, provider }: ModelSummary): string {
  return `${name}: ${id} (${provider})`;
}

/** Makes a row for each property that is not empty. */
function rowsOf(properties: object): string[][] {
  return Object.entries(properties)
    .map(([label, value]) => [label, [value ?? ''].flat().join(', ')])
    .filter(([, text]) => text !== '');
}

function deprecationText({ use, reason }: Deprecation): string {
  return [use ? `use ${use}` : 'with no replacement', reason].filter(Boolean).join(': ');
}

function contractRows({ type, fields }: SchemaSummary): string[][] {
  if (fields.length === 0) return [[type]];
  return fields.map((field) => {
    const notes = [
      field.sensitive && '(sensitive)',
      field.default !== undefined && `(default ${JSON.stringify(field.default)})`,
      field.description,
    ];
    return [`${field.name}${field.required ? '' : '?'}`, [field.type, ...notes].filter(Boolean).join('  ')];
  });
}

function triggerRow({ kind, cron, path, ...rest }: TriggerOverview): string[] {
  const notes = Object.entries(rest).flatMap(([label, text]) => (text === undefined ? [] : `${label} ${text}`));
  return [`${kind} ${cron ?? path}`, notes.join(', ')];
}

function linkRow({ kind, name, via, steps }: CallLink): string[] {
  return [`${kind} ${name}`, via ? `through ${via.kind} ${via.name}` : `at ${steps.join(', ')}`];
}

function section(title: string, rows: string[][]): string[] {
  return [title, ...tableLines(rows.length > 0 ? rows : [['nothing']]).map(indented)];
}

function indented(line: string): string {
  return `  ${line}`;
}
