import type { FileKind, RawFiles } from '../../plan/format/files.ts';
import { Damage } from '../parse/damage.ts';
import { checkShape } from '../parse/shape.ts';
import { Lowering, type Workshop } from './lowering.ts';
import type { Layer } from './skill.ts';

/** A file of which nothing can be used is lowered as an empty one that is damaged at its top. */
export function openLayer<K extends FileKind>(kind: K, file: string, workshop: Workshop): Layer<RawFiles[K]> {
  const parsed = workshop.reader.parse(file) ?? { value: {}, damage: new Damage() };
  const raw = checkShape(kind, file, parsed, workshop.report);
  if (!raw) parsed.damage.add([]);
  return { raw: raw ?? {}, top: { file, path: [] }, lowering: new Lowering(workshop, parsed.damage) };
}
