// Finds a handler's function with the TypeScript type checker. None of its code is run.
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { UserError } from '../../plan/user-error.ts';
import { isInside } from '../../source/paths.ts';
import { foldersUpFrom } from '../../source/root.ts';
import { Project, ts } from './typescript.packed.ts';

export interface HandlerFunction {
  checker: ts.TypeChecker;
  /** The name that it is exported under. */
  exported: string;
  symbol: ts.Symbol;
  signature: ts.Signature;
}

/** These override the project's own settings, because null and undefined must be distinct from other types. */
const OPTIONS: ts.CompilerOptions = {
  strict: true,
  strictNullChecks: true,
  allowJs: true,
  allowImportingTsExtensions: true,
  resolveJsonModule: true,
  noEmit: true,
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.Preserve,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  lib: ['lib.esnext.d.ts', 'lib.webworker.d.ts'],
  types: ['node'],
};

export function findHandler(file: string, root: string, wanted: string | undefined): HandlerFunction {
  const shown = relative('.', file);
  const configs = foldersUpFrom(dirname(file)).map((folder) => join(folder, 'tsconfig.json'));
  const tsConfigFilePath = configs.find((config) => isInside(root, config) && existsSync(config));
  const project = new Project({ tsConfigFilePath, skipAddingFilesFromTsConfig: true, compilerOptions: OPTIONS });
  const added = project.addSourceFileAtPath(file);
  const program = project.getProgram().compilerObject;
  const source = program.getSourceFile(added.getFilePath()) as ts.SourceFile;
  const [syntaxError] = program.getSyntacticDiagnostics(source);
  if (syntaxError) {
    const { line, character } = source.getLineAndCharacterOfPosition(syntaxError.start);
    throw new UserError(
      `${shown}:${line + 1}:${character + 1}: ${ts.flattenDiagnosticMessageText(syntaxError.messageText, ' ')}`,
    );
  }

  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(source);
  const functions = (module ? checker.getExportsOfModule(module) : []).flatMap((entry) => {
    const symbol = entry.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(entry) : entry;
    const signatures = checker.getTypeOfSymbol(symbol).getCallSignatures();
    return signatures.length > 0 ? [{ exported: entry.name, symbol, signatures }] : [];
  });
  const names = functions.map(({ exported }) => exported);
  const name = wanted ?? (names.length === 1 ? names[0] : 'default');
  const found = functions.find(({ exported }) => exported === name);
  if (names.length === 0)
    throw new UserError(`${shown} exports no function. A handler is \`export default (input, ctx) => output\`.`);
  if (!found)
    throw new UserError(
      `${shown} exports no ${wanted ? `function ${wanted}` : 'default function'}. With --export, choose from: ${names.join(', ')}.`,
    );
  const [signature, overload] = found.signatures;
  if (!signature || overload) throw new UserError(`${shown}: the function has overloads, and a tool has one contract.`);
  return { checker, exported: found.exported, symbol: found.symbol, signature };
}
