// Turns the places that checks report into lines and columns.
import { byCodeUnit } from '../../expr/value.ts';
import type { readText } from '../parse/text.ts';
import type { Diagnostic, Place, RawDiagnostic, SourceLocation, TextPosition } from './diagnostic.ts';
import { type LocatedRange, PLAIN_TEXT, verbatim, YamlLocator } from './locate.ts';

export type LocatedFiles = Map<string, { text: string; lines: LineIndex; yaml?: YamlLocator }>;

/** Works out the line and column of a place. It parses a file for this only when a place in that file is asked for. */
export class LocationResolver {
  constructor(
    private readonly textOf: (file: string) => ReturnType<typeof readText>,
    private readonly files: LocatedFiles = new Map(),
  ) {}

  /** If the value is written under an anchor, `alias` is where it is used. `write` is described in `LocatedRange`. */
  of(at: Place | TextPosition): { location: SourceLocation; alias?: SourceLocation; write?: LocatedRange['write'] } {
    const { file } = at;
    if ('line' in at)
      return { location: { file, line: at.line, column: at.column, length: at.length ?? 0 }, write: verbatim };
    const text = this.textOf(file);
    if (typeof text !== 'string') return { location: { file, line: 1, column: 1, length: 0 } };
    const known = this.files.get(file);
    const source = known?.text === text ? known : { text, lines: new LineIndex(text) };
    this.files.set(file, source);
    let located: LocatedRange = { range: at.span ?? [0, 0], write: at.span && verbatim };
    if (at.path[0] !== PLAIN_TEXT) {
      source.yaml ??= new YamlLocator(text);
      located = source.yaml.locate(at);
    }
    const locationOf = (range: LocatedRange['range']): SourceLocation => ({ file, ...source.lines.positionOf(range) });
    const { range, alias, write } = located;
    const location = locationOf(range);
    const isWhole = location.length === range[1] - range[0];
    return { location, alias: alias && locationOf(alias), write: isWhole ? write : undefined };
  }
}

/**
 * Resolves, sorts and deduplicates diagnostics. One error can be reported many times, such as once for each alias of a
 * value or each user of a schema file.
 */
export function toDiagnostics(rawDiagnostics: RawDiagnostic[], locations: LocationResolver): Diagnostic[] {
  const unique = new Map<string, Diagnostic>();
  for (const { code, severity, at, message, hint, replacement, related: others = [], oncePerPlace } of rawDiagnostics) {
    const { location, alias, write } = locations.of(at);
    const identity = [location.file, location.line, location.column, code, oncePerPlace ? '' : message].join('\0');
    if (unique.has(identity)) continue;
    const related = others.map((other) => ({ ...locations.of(other.at).location, message: other.message }));
    if (alias) related.push({ ...alias, message: 'It is used here, through this alias.' });
    unique.set(identity, {
      code,
      severity: severity ?? 'error',
      ...location,
      message,
      ...(hint !== undefined && { hint }),
      ...(replacement !== undefined && write && { replacement: write(replacement) }),
      ...(related.length > 0 && { related }),
    });
  }
  return [...unique.values()].sort((a, b) => byCodeUnit(a.file, b.file) || a.line - b.line || a.column - b.column);
}

/** Turns offsets in a text into lines and columns. */
export class LineIndex {
  #starts: number[] | undefined;

  constructor(private readonly text: string) {}

  /** A range that covers several lines is cut at the end of its first line. */
  positionOf([start, end]: [number, number]): Required<Omit<TextPosition, 'file'>> {
    this.#starts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    let [low, high] = [0, this.#starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.#starts[middle] ?? 0) <= start) low = middle;
      else high = middle;
    }
    const lineEnd = (this.#starts[low + 1] ?? this.text.length + 1) - 1;
    return {
      line: low + 1,
      column: start - (this.#starts[low] ?? 0) + 1,
      length: Math.max(0, Math.min(end, lineEnd) - start),
    };
  }
}
