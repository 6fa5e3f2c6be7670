import type { FileKind, RawFiles } from '../../plan/format/files.ts';
import { ReportedPaths } from '../parse/damage.ts';
import { checkShape } from '../parse/shape.ts';
import { type LowerContext, Lowering } from './lowering.ts';
import type { OpenFile } from './skill.ts';

/** A file of which nothing can be used is lowered as an empty one that is damaged at its top. */
export function openFile<K extends FileKind>(kind: K, file: string, workshop: LowerContext): OpenFile<RawFiles[K]> {
  const parsed = workshop.reader.parse(file) ?? { value: {}, reported: new ReportedPaths() };
  const raw = checkShape(kind, file, parsed, workshop.report);
  if (!raw) parsed.reported.add([]);
  return { raw: raw ?? {}, top: { file, path: [] }, lowering: new Lowering(workshop, parsed.reported) };
}
