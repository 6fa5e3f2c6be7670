import type { AST } from '@eslint-community/regexpp';
import { parsePattern } from '../../schema/pattern/syntax.ts';
import type { SeededRandom } from './seeded-random.ts';

const range = (from: string, count: number): string[] =>
  Array.from({ length: count }, (_, at) => String.fromCharCode(from.charCodeAt(0) + at));
const CHARACTERS = [...range('a', 26), ...range('A', 26), ...range('0', 10), ...'-_.@/:+ !#$%&*=?,;é中жα'];

/**
 * Text that is likely to match a pattern, of about `length` characters where its repeats allow. Lookarounds are passed
 * over, so the caller checks the result.
 */
export function textMatching(source: string, length: number, dice: SeededRandom): string {
  const { tree, unicode } = parsePattern(source);
  const members = new Map<AST.Node, string[]>();
  let spare = 0;

  function charactersOf(node: AST.Element): string[] {
    const test = new RegExp(`^${node.raw}$`, unicode ? 'u' : '');
    const listed = (node.type === 'CharacterClass' ? [...node.elements] : []).flatMap((element) => {
      if (element.type === 'CharacterClassRange') return [element.min.value, element.max.value];
      return element.type === 'Character' ? [element.value] : [];
    });
    return [...CHARACTERS, ...listed.map((code) => String.fromCodePoint(code))].filter((one) => test.test(one));
  }

  function write(node: AST.Pattern | AST.Element): string {
    if (node.type === 'Assertion') return '';
    if (node.type === 'Character') return String.fromCodePoint(node.value);
    if (node.type === 'Quantifier') {
      const count = Math.min(node.max, node.min + dice.below(4));
      let text = '';
      for (let done = 0; done < count || (spare > 0 && done < node.max); done++) {
        const part = write(node.element);
        if (done >= count) spare -= part.length || 1;
        text += part;
      }
      return text;
    }
    if ('alternatives' in node) return dice.pick(node.alternatives)?.elements.map(write).join('') ?? '';
    if (!members.has(node)) members.set(node, charactersOf(node));
    return dice.pick(members.get(node) ?? []) ?? '';
  }

  const shortest = write(tree);
  spare = length - shortest.length;
  return spare > 0 ? write(tree) : shortest;
}
