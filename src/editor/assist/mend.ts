import { LineIndex, parseYaml } from '../../compiler/index.ts';

const MOST_LINES = 6;

/** YAML that parses, made by blanking the few lines that keep it from that. `kept` is a line that must stay, from 0. */
export function mend(text: string, kept?: number): string | undefined {
  const lines = text.split('\n');
  for (let blanked = 0; blanked <= MOST_LINES; blanked++) {
    const attempt = lines.join('\n');
    const { value, problems } = parseYaml(attempt);
    if (value !== undefined || !problems[0]) return attempt;
    // What is left open is found only on a later line.
    const found = new LineIndex(attempt).positionOf(problems[0].range).line - 1;
    const culprit = lines.findLastIndex((line, at) => at <= found && at !== kept && line.trim() !== '');
    if (culprit < 0) break;
    lines[culprit] = '';
  }
  return undefined;
}
