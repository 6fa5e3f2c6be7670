import { inspect } from 'node:util';
import { CallError, type CallFailure, checkSize, toCallFailure } from '../../calls/failure.ts';
import { toJsonText } from './to-json.ts';

type Thrown = Partial<Record<'code' | 'message' | 'data' | 'stack' | 'cause' | 'uncertain', unknown>>;

/** A handler's module could not be loaded, so the handler was not called. Its `cause` is what was thrown. */
export class LoadError extends Error {}

/** Whatever a handler threw, as a failure. Never throws. */
export function describeThrown(thrown: unknown, maxBytes: number): { failure: CallFailure; stack?: string } {
  if (thrown instanceof LoadError) {
    const { failure, stack } = describeThrown(thrown.cause, maxBytes);
    return { failure: { ...failure, uncertain: false }, stack };
  }
  if (thrown instanceof CallError) return { failure: thrown.failure };
  try {
    const error: Thrown = typeof thrown === 'object' && thrown !== null ? thrown : {};
    const failure: CallFailure = {
      code: codeOf(error),
      message: checkSize("The handler's error", messageOf(thrown, error), maxBytes),
    };
    if (error.data !== undefined) addData(failure, error.data, maxBytes);
    if (error.uncertain === false) failure.uncertain = false;
    return { failure, stack: typeof error.stack === 'string' ? error.stack : undefined };
  } catch (error) {
    return { failure: toCallFailure(error) };
  }
}

function codeOf(error: Thrown): string {
  // A DOMException's code is a number that says nothing.
  if (error instanceof DOMException) return error.name === 'TimeoutError' ? 'timeout' : 'error';
  return (typeof error.code === 'string' && error.code) || typeof error.code === 'number' ? `${error.code}` : 'error';
}

function messageOf(thrown: unknown, { message, cause }: Thrown): string {
  if (typeof thrown === 'string' && thrown) return thrown;
  if (typeof message !== 'string' || !message) {
    // Not shortened or wrapped, so that a secret in it stays whole and can be scrubbed.
    const whole = { maxStringLength: null, breakLength: Number.POSITIVE_INFINITY };
    return `The handler threw ${thrown instanceof Error ? thrown.name : inspect(thrown, whole)}`;
  }
  return cause instanceof Error && !message.includes(cause.message) ? `${message}: ${cause.message}` : message;
}

/** Data that cannot be kept must not hide the error that it came with. */
function addData(failure: CallFailure, data: unknown, maxBytes: number): void {
  try {
    failure.data = JSON.parse(toJsonText(data, maxBytes, 'Its data'));
  } catch (error) {
    failure.message += ` (${toCallFailure(error).message})`;
  }
}
