import { posix } from 'node:path';
import type { Log, Message, PhysicalLocation, Result } from 'sarif';
import manifest from '../../../package.json' with { type: 'json' };
import { locateInRepository } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import { DIAGNOSTIC_CODES } from '../diagnostics/codes.ts';
import type { Diagnostic, SourceLocation, ValidationResult } from '../diagnostics/diagnostic.ts';

/** Returns the diagnostics as SARIF 2.1.0. Paths start from the repository's root, as code scanning expects. */
export function sarifOf({ diagnostics }: ValidationResult, tree: SourceTree): Log {
  const { folder } = locateInRepository(tree.directory);
  const codes = [...new Set(diagnostics.map(({ code }) => code))];
  const rules = codes.map((id) => ({ id, shortDescription: messageOf(DIAGNOSTIC_CODES[id]) }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'Tenon', version: manifest.version, rules } },
        columnKind: 'utf16CodeUnits',
        results: diagnostics.map((diagnostic) => resultOf(diagnostic, folder)),
      },
    ],
  };
}

function resultOf({ code, severity, message, hint, related = [], ...location }: Diagnostic, folder: string): Result {
  return {
    ruleId: code,
    level: severity,
    message: messageOf(hint ? `${message}\n${hint}` : message),
    locations: [{ physicalLocation: placeOf(location, folder) }],
    relatedLocations: related.map((note, id) => ({
      id,
      message: messageOf(note.message),
      physicalLocation: placeOf(note, folder),
    })),
  };
}

function placeOf({ file, line, column, length }: SourceLocation, folder: string): PhysicalLocation {
  const uri = posix.join(folder, file).split('/').map(encodeURIComponent).join('/');
  return {
    artifactLocation: { uri, uriBaseId: '%SRCROOT%' },
    region: { startLine: line, startColumn: column, endColumn: column + length },
  };
}

/** Escapes a message, because in SARIF's plain text `{0}` is a placeholder and `[a](b)` is a link. */
function messageOf(text: string): Message & { text: string } {
  const literal = text.replace(/[{}]/g, '$&$&');
  return { text: literal.includes('](') ? literal.replace(/[\\[\]]/g, '\\$&') : literal };
}
