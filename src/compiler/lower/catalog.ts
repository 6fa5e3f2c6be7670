// Lowers a catalog's files to a plan. Lowering turns YAML that has the right shape into the plan's simpler form: it
// parses expressions, resolves schemas, applies defaults and expands skills into ordinary steps.
import { byCodeUnit } from '../../expr/value.ts';
import type { Definition, Deprecation } from '../../plan/definition.ts';
import type { RawAgent } from '../../plan/format/agent.ts';
import type { RawContract, RawEntryPoint, RawFiles, RawSettings, RawWorkflow } from '../../plan/format/files.ts';
import type { Plan } from '../../plan/plan.ts';
import { KINDS, type Kind, type Ref, refKey, type Schema } from '../../plan/reference.ts';
import { childPlace, type Place } from '../diagnostics/diagnostic.ts';
import { summarizeDefinition, type TrackedCatalog } from '../draft.ts';
import type { DependencyTracker } from '../incremental/tracker.ts';
import { linkPolicies } from '../link/policies.ts';
import { applyPackTriggers, checkPackTriggers } from '../packs/isolation.ts';
import type { ListedPack, OpenPack } from '../packs/open.ts';
import { mergeSettings } from '../packs/settings.ts';
import type { DefinitionFile, Discovery } from '../parse/discover.ts';
import { lowerAgentFile } from './agent.ts';
import { lowerChat, lowerChatInput } from './chat.ts';
import { type LowerContext, type Lowering, type OpenFile, omitUndefined, openFile } from './lowering.ts';
import { lowerSkill, nearestFileWith } from './skill.ts';
import { lowerBlock } from './step.ts';
import { lowerTool } from './tool.ts';
import { lowerTriggers } from './triggers.ts';

type RawDefinition = RawFiles[Kind];

/** The parts of a catalog that every compilation reads before any definition. */
interface CatalogLayout {
  discovery: Discovery;
  settingsFile: OpenFile<RawSettings>;
  openedPacks: OpenPack[];
  /** The same packs as `openedPacks`, for use inside tasks. */
  packs: () => ListedPack[];
}

interface DefinitionContext extends LowerContext {
  /** Takes a `refKey`. */
  isDefined: (key: string) => boolean;
  fileOfSkill: (name: string) => string | undefined;
}

/** Lowers the settings, and defines the tasks that lower each definition. Of two files with one name, the first counts. */
export function lowerCatalog(
  layout: CatalogLayout,
  lowerContext: LowerContext,
  tracker: DependencyTracker,
): TrackedCatalog {
  const { discovery, settingsFile, openedPacks, packs } = layout;
  const { origins, report } = lowerContext;
  const settings = mergeSettings(settingsFile, openedPacks, discovery.definitions);

  const files = new Map<string, DefinitionFile>();
  const duplicates = new Map<string, DefinitionFile>();
  const skillFiles = new Map<string, string>();
  for (const file of discovery.definitions) {
    const key = refKey(file);
    if (files.has(key)) duplicates.set(file.file, file);
    else files.set(key, file);
    if (file.kind === 'skill') skillFiles.set(file.name, file.file);
  }
  const defined = tracker.define('is defined', (key) => files.has(key), { stamp: (key) => String(files.has(key)) });
  const findSkill = (name: string): string | undefined => skillFiles.get(name);
  const skillFile = tracker.define('skill file', findSkill, { stamp: findSkill });
  const context: DefinitionContext = { ...lowerContext, isDefined: defined.get, fileOfSkill: skillFile.get };

  const lowerFile = (file: DefinitionFile): { declared: Definition; definition: Definition } => {
    const marksBefore = origins.sensitiveMarkCount;
    const declared = lowerDefinition(file, context);
    const definition = declared.kind === 'workflow' ? applyPackTriggers(declared, packs(), context) : declared;
    if (origins.sensitiveMarkCount > marksBefore) origins.setHasSensitiveMarks(definition);
    return { declared, definition };
  };
  const lowered = tracker.define(
    'lower',
    (key) => (files.has(key) ? lowerFile(files.get(key) as DefinitionFile) : undefined),
    { stamp: (key) => files.get(key)?.file },
  );
  const definition = (key: string): Definition => lowered.get(key)?.definition as Definition;

  // A key is the kind, a colon and the name, so this sorts by kind and then by name.
  const keys = tracker.input('definition keys', [...files.keys()].sort(byCodeUnit));
  const summary = tracker.define('summary', (key) => summarizeDefinition(definition(key), origins), { isJson: true });
  const summaries = tracker.define('summaries', () => keys().map((key) => summary.get(key))).get;
  const definitions = tracker.define('definitions', () => keys().map(definition)).get;

  // This completes the settings, so it comes before any task can read them.
  if (!discovery.unlisted.has('tool')) linkPolicies(settings.policies, summaries(), origins, report);
  const trackedSettings = tracker.input('settings', settings, () => origins.describe(settings));

  // A duplicate is not in the plan, but its errors are reported too.
  const lowerDuplicate = tracker.define('lower duplicate', (path) => lowerFile(duplicates.get(path) as DefinitionFile));
  for (const path of duplicates.keys()) lowerDuplicate.run(path);
  const declared = (key: string): Definition | undefined => lowered.get(key)?.declared;
  tracker.define('pack triggers', () => checkPackTriggers(packs(), keys(), declared, context)).run();

  const plan: Plan = {
    get settings() {
      return trackedSettings();
    },
    find: (ref) => lowered.get(refKey(ref))?.definition,
    definitions: () => definitions(),
  };
  return { plan, origins, tracker, summaries: () => summaries(), definition };
}

function lowerDefinition({ kind, name, file }: DefinitionFile, context: DefinitionContext): Definition {
  const ownFile: OpenFile<RawDefinition> = openFile(kind, file, context);
  const chain = kind === 'skill' ? withBases(ownFile, context) : [ownFile];
  const { raw, top, lowering } = ownFile;
  const isUnreadable = chain.some((source) => source.lowering.hasErrorAt(source.top));
  const schema = (key: 'input' | 'output'): Schema | undefined => {
    const from = nearestFileWith(chain, key);
    return isUnreadable
      ? lowering.placeholder({}, top)
      : from.lowering.schema(from.raw[key], childPlace(from.top, key));
  };
  const chat = lowerChat(raw as RawEntryPoint, top, lowering);
  const descriptionFile = nearestFileWith(chain, 'description');
  const contract = {
    name,
    description: descriptionFile.lowering.text(
      descriptionFile.raw.description,
      childPlace(descriptionFile.top, 'description'),
    ),
    category: nearestFileWith(chain, 'category').raw.category,
    owner: nearestFileWith(chain, 'owner').raw.owner,
    deprecated: lowerDeprecation(raw.deprecated, childPlace(top, 'deprecated'), context.isDefined, lowering),
    input: chat && !isUnreadable ? lowerChatInput(raw.input, chat, top, lowering) : schema('input'),
    output: schema('output'),
  };
  const definition = omitUndefined({
    kind,
    ...contract,
    starters: lowering.literalText((raw as RawEntryPoint).starters, childPlace(top, 'starters')),
    chat,
    ...lowerKindSpecific(kind, chain, contract.output),
  }) as Definition;
  const isBroken = isUnreadable || chain.some((source) => source.lowering.hasUnknownSteps);
  return isBroken ? lowering.placeholder(definition, top) : lowering.origins.set(definition, top);
}

function lowerKindSpecific(kind: Kind, chain: OpenFile<RawDefinition>[], output: Schema | undefined): object {
  const { raw, top, lowering } = chain[0] as OpenFile<RawDefinition>;
  switch (kind) {
    case 'tool':
      return lowerTool(raw, top, lowering);
    case 'skill':
      return lowerSkill(chain);
    case 'workflow':
      return {
        triggers: lowerTriggers((raw as RawWorkflow).triggers, childPlace(top, 'triggers'), lowering),
        body: lowering.origins.set(lowerBlock(raw as RawWorkflow, top, { ids: new Map() }, lowering), top),
      };
    case 'agent':
      return { body: lowering.origins.set(lowerAgentFile(raw as RawAgent, output, top, lowering), top) };
  }
}

/**
 * Returns a skill's file followed by the file of each skill that it extends. A missing or circular base ends the list,
 * and is reported by `checkLinks`.
 */
function withBases(ownFile: OpenFile<RawDefinition>, context: DefinitionContext): OpenFile<RawDefinition>[] {
  const chain = [ownFile];
  for (const { raw, top, lowering } of chain as OpenFile[]) {
    if (raw.extends === undefined && !lowering.hasErrorAt(childPlace(top, 'extends'))) break;
    const file = context.fileOfSkill(raw.extends?.normalize('NFC') ?? '');
    if (file && !chain.some((source) => source.top.file === file)) chain.push(openFile('skill', file, context));
    else lowering.hasUnknownSteps = true;
  }
  return chain;
}

const CALLER_KINDS = KINDS.filter((kind) => kind !== 'tool');

/** `isDefined` takes a `refKey`. It is needed because an entry of `allow` may leave out the kind. */
export function lowerDeprecation(
  raw: RawContract['deprecated'],
  place: Place,
  isDefined: (key: string) => boolean,
  lowering: Lowering,
): Deprecation | undefined {
  if (typeof raw !== 'object') return raw ? lowering.origins.set({}, place) : undefined;
  const allow = raw.allow?.flatMap((entry, index) =>
    lowerCaller(entry, childPlace(place, 'allow', index), isDefined, lowering),
  );
  const deprecation = omitUndefined({
    use: raw.use?.normalize('NFC'),
    reason: lowering.text(raw.reason, childPlace(place, 'reason')),
    allow: allow?.length ? allow : undefined,
  });
  // If an entry of `allow` is invalid, the placeholder keeps the caller that it was meant for from being reported too.
  return lowering.hasErrorWithin(childPlace(place, 'allow'))
    ? lowering.placeholder(deprecation, place)
    : lowering.origins.set(deprecation, place);
}

function lowerCaller(entry: string, place: Place, isDefined: (key: string) => boolean, lowering: Lowering): Ref[] {
  const [, prefix, name = entry] = /^([a-z]+?)s?[:/ ](.+)$/.exec(entry) ?? [];
  const given = CALLER_KINDS.find((kind) => kind === prefix);
  const candidates = (given ? [given] : CALLER_KINDS).map((kind) => ({
    kind,
    name: (given ? name : entry).normalize('NFC'),
  }));
  const found = candidates.filter((ref) => isDefined(refKey(ref)));
  if (found.length > 1) {
    const hint = `Write ${found.map((ref) => `\`${refKey(ref)}\``).join(' or ')}.`;
    lowering.report({
      code: 'invalid-deprecation',
      at: place,
      message: `Definitions of several kinds have the name \`${entry}\`.`,
      hint,
    });
    return found.map((ref) => lowering.placeholder(ref, place));
  }
  return (found.length > 0 ? found : candidates.slice(-1)).map((ref) => lowering.origins.set(ref, place));
}
