import type { Failure } from '../../engine/outcome.ts';
import { MASKED } from '../../plan/mask.ts';
import { isSensitive, type RunSensitivity } from '../../sensitive/index.ts';

/** Whole messages of our own that quote no value. A code proves nothing, since a handler may throw any. */
const SAFE_MESSAGES = [
  /^The run was cancelled\.$/,
  /^Timed out after \d+[a-z]+\.$/,
  /^The tool \S+ did not finish within \d+[a-z]+\.$/,
  /^(?:The tool \S+|\S+ in tenon\.yaml) needs the secret (\w+)\. Set the environment variable \1\.$/,
  /^The input of \S+ holds (?:an earlier value of )?the secret \w+\. Set (?:the environment variable \w+|\w+ to that value)\.$/,
  /^(?:The tool \S+|\S+ in tenon\.yaml) reads env\.\w+\. Set that environment variable\.$/,
];

/** Nobody can tell which words of a message came from sensitive data, so all of it goes. The code and the step stay. */
export function maskFailure(marks: RunSensitivity, failure: Failure, step: string | undefined = failure.step): Failure {
  const { code, message, data, failedUndos } = failure;
  // These tell of other steps as well.
  const isCombined = message.includes('\nThen ') || code === 'deadlock';
  const taint = isCombined ? marks.anyError : step === undefined ? marks.ownError : marks.step(step).error;
  const shown = { ...failure };
  if (failedUndos) shown.failedUndos = failedUndos.map((undo) => maskFailure(marks, undo));
  if (!isSensitive(taint)) return shown;
  if (!SAFE_MESSAGES.some((pattern) => pattern.test(message))) shown.message = MASKED;
  if (data !== undefined) shown.data = MASKED;
  return shown;
}
