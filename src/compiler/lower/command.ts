// The command line and the files of a tool or a server.
import { childPlace, type Place } from '../diagnostics/finding.ts';
import type { Lowering } from './lowering.ts';

/** `lowerWord` takes each argument that is no file of the catalog. Undefined if a path is refused. */
export function lowerArguments<Word>(
  command: string[],
  place: Place,
  lowering: Lowering,
  lowerWord: (word: string, place: Place) => Word,
): (Word | { file: string })[] | undefined {
  if (command[0] === '')
    lowering.report({ code: 'invalid-value', at: childPlace(place, 0), message: 'The name of the program is empty.' });
  const argv = command.map((argument, index) => {
    const at = childPlace(place, index);
    if (!/^\.\.?[/\\]/.test(argument)) return lowerWord(argument, at);
    const file = lowering.path(lowering.literalText(argument, at), at);
    return file === undefined || argument.includes('${{') ? undefined : lowering.origins.set({ file }, at);
  });
  return argv.includes(undefined) ? undefined : (argv as (Word | { file: string })[]);
}

export function lowerPaths(written: string[] = [], place: Place, lowering: Lowering): string[] {
  const files = written.flatMap((path, index) => lowering.path(path, childPlace(place, index)) ?? []);
  return files.length < written.length || lowering.isDamaged(place)
    ? lowering.placeholder(files, place)
    : lowering.origins.set(files, place);
}
