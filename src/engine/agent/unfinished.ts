import { isObject } from '../../expr/value.ts';
import type { Failure } from '../outcome.ts';
import { STOP_PREFIX } from './briefing.ts';
import type { Reply } from './messages.ts';
import { STOP_FUNCTION } from './toolset.ts';

/** The failure that a reply ends its agent with, if it is neither an answer nor a proposal to act on. */
export function failureOfReply({ finish, text, calls }: Reply): Failure | undefined {
  if (finish === 'refused') return { code: 'refused', message: `The model refused. ${text}`.trim() };
  if (finish === 'cut_off') {
    const message = "The model's reply was cut off. Raise max_output_tokens under options, or ask for less.";
    return { code: 'cut_off', message };
  }
  const stop = calls.find(({ name }) => name === STOP_FUNCTION.name);
  if (stop) return gaveUp(stopReasonOf(stop.arguments) || text);
  const said = text.trim();
  return calls.length === 0 && said.startsWith(STOP_PREFIX) ? gaveUp(said.slice(STOP_PREFIX.length).trim()) : undefined;
}

function gaveUp(reason: string): Failure {
  return { code: 'gave_up', message: reason || 'The agent gave no reason.' };
}

/** The agent stops whatever it wrote, so broken JSON is told as it stands. */
function stopReasonOf(text: string): string {
  try {
    const given: unknown = JSON.parse(text);
    return isObject(given) && typeof given.reason === 'string' ? given.reason : '';
  } catch {
    return text;
  }
}
