import { byCodeUnit } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import type { RawAgent } from '../../plan/format/agent.ts';
import type { RawFiles, RawSettings, RawWorkflow } from '../../plan/format/files.ts';
import type { Plan } from '../../plan/plan.ts';
import { type Kind, refKey, type Schema } from '../../plan/reference.ts';
import { childPlace } from '../diagnostics/finding.ts';
import type { DependencyTracker } from '../incremental/tracker.ts';
import type { OpenPack } from '../packs/open.ts';
import { mergeSettings } from '../packs/settings.ts';
import { decideTriggers } from '../packs/triggers.ts';
import type { DefinitionFile } from '../parse/discover.ts';
import { lowerAgentFile } from './agent.ts';
import { lowerDeprecation } from './deprecation.ts';
import { type LowerContext, omitUndefined } from './lowering.ts';
import { openFile } from './open.ts';
import { lowerSkill, nearestFileWith, type OpenFile } from './skill.ts';
import { lowerBlock } from './step.ts';
import { lowerTool } from './tool.ts';
import { lowerTriggers } from './triggers.ts';

type RawDefinition = RawFiles[Kind];

interface Catalog {
  workshop: LowerContext;
  isDefined: (key: string) => boolean;
  fileOfSkill: (name: string) => string | undefined;
}

/** Parses the files, checks their shape and makes the plan. Of two files with one name, the first is in the plan. */
export function lowerCatalog(
  files: DefinitionFile[],
  ours: OpenFile<RawSettings>,
  packs: OpenPack[],
  workshop: LowerContext,
  reuse: DependencyTracker,
  isWanted: (file: DefinitionFile) => boolean,
): Plan {
  const settings = mergeSettings(ours, packs, files);
  const skillFiles = new Map(files.flatMap(({ kind, name, file }) => (kind === 'skill' ? [[name, file]] : [])));
  const defined = new Set(files.map(refKey));
  const catalog: Catalog = {
    workshop,
    isDefined: reuse.watch('defined', (key: string) => defined.has(key)),
    fileOfSkill: reuse.watch('skill file', (name: string) => skillFiles.get(name)),
  };
  const byKey = new Map<string, Definition>();
  const lowered = files
    .filter(isWanted)
    .map((file) => reuse.keep(`lower ${file.file}`, () => lowerDefinition(file, catalog)));
  for (const definition of decideTriggers(lowered, packs, workshop)) {
    if (!byKey.has(refKey(definition))) byKey.set(refKey(definition), definition);
  }
  const sorted = [...byKey.values()].sort((a, b) => byCodeUnit(a.kind, b.kind) || byCodeUnit(a.name, b.name));
  return { settings, find: (ref) => byKey.get(refKey(ref)), definitions: () => sorted };
}

function lowerDefinition({ kind, name, file }: DefinitionFile, catalog: Catalog): Definition {
  const own: OpenFile<RawDefinition> = openFile(kind, file, catalog.workshop);
  const layers = kind === 'skill' ? withBases(own, catalog) : [own];
  const { raw, top, lowering } = own;
  const isLost = layers.some((layer) => layer.lowering.isCut(layer.top));
  const schema = (key: 'input' | 'output'): Schema | undefined => {
    const from = nearestFileWith(layers, key);
    return isLost ? lowering.placeholder({}, top) : from.lowering.schema(from.raw[key], childPlace(from.top, key));
  };
  const described = nearestFileWith(layers, 'description');
  const contract = {
    name,
    description: described.lowering.text(described.raw.description, childPlace(described.top, 'description')),
    category: nearestFileWith(layers, 'category').raw.category,
    owner: nearestFileWith(layers, 'owner').raw.owner,
    deprecated: lowerDeprecation(raw.deprecated, childPlace(top, 'deprecated'), catalog.isDefined, lowering),
    input: schema('input'),
    output: schema('output'),
  };
  const definition = omitUndefined({
    kind,
    ...contract,
    ...lowerKindSpecific(kind, layers, contract.output),
  }) as Definition;
  const isBroken = isLost || layers.some((layer) => layer.lowering.lostSteps);
  return isBroken ? lowering.placeholder(definition, top) : lowering.origins.set(definition, top);
}

function lowerKindSpecific(kind: Kind, layers: OpenFile<RawDefinition>[], output: Schema | undefined): object {
  const { raw, top, lowering } = layers[0] as OpenFile<RawDefinition>;
  switch (kind) {
    case 'tool':
      return lowerTool(raw, top, lowering);
    case 'skill':
      return lowerSkill(layers);
    case 'workflow':
      return {
        triggers: lowerTriggers((raw as RawWorkflow).triggers, childPlace(top, 'triggers'), lowering),
        starters: lowering.literalText((raw as RawWorkflow).starters, childPlace(top, 'starters')),
        body: lowering.origins.set(lowerBlock(raw as RawWorkflow, top, { ids: new Map() }, lowering), top),
      };
    case 'agent':
      return { body: lowering.origins.set(lowerAgentFile(raw as RawAgent, output, top, lowering), top) };
  }
}

/** A skill, then each base in turn. A base that is missing or leads in a circle is reported by linking. */
function withBases(own: OpenFile<RawDefinition>, { fileOfSkill, workshop }: Catalog): OpenFile<RawDefinition>[] {
  const layers = [own];
  for (const { raw, top, lowering } of layers as OpenFile[]) {
    if (raw.extends === undefined && !lowering.isCut(childPlace(top, 'extends'))) break;
    const file = fileOfSkill(raw.extends?.normalize('NFC') ?? '');
    if (file && !layers.some((layer) => layer.top.file === file)) layers.push(openFile('skill', file, workshop));
    else lowering.lostSteps = true;
  }
  return layers;
}
