import { failedStepOf } from '../../../engine/outcome.ts';
import { shortenAddress } from '../../../plan/wording.ts';
import type { LiveRun } from './live-run.ts';

/** A log line for a run that needs a person's eye. It has no message and no value, which may be sensitive. */
export function alertFor({ facts, target, ending, waits }: LiveRun): string | undefined {
  const title = `Run ${facts.id} of ${target.name}`;
  if (ending?.status === 'failed') {
    const { code } = ending.error;
    const step = failedStepOf(ending.error);
    // A handler chooses its code, which must not pass for a further line of the log.
    return `${title} failed${step ? ` at step ${shortenAddress(step)}` : ''} (${code.replace(/\s+/g, ' ')}).`;
  }
  for (const { request } of waits.values()) {
    if (request.kind === 'interrupted')
      return `${title} waits for a decision on an interrupted call to ${request.target.name}.`;
  }
  return undefined;
}
