// How an import reports the parts of a source that it leaves out.
/** A part of a source that an import left out, and why. */
export interface Omission {
  at: string;
  reason: string;
}

/**
 * Thrown for a part that Tenon's format cannot express. A caller that can do without the part catches it and records an
 * omission.
 */
export class UnsupportedError extends Error {}

/**
 * Returns the result of `work`. If that throws `UnsupportedError`, it passes the reason to `omit` and returns
 * undefined.
 */
export function catchUnsupported<T>(work: () => T, omit: (reason: string) => void): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof UnsupportedError)) throw error;
    omit(error.message);
    return undefined;
  }
}

/** Whether a field of this name is likely to hold a credential, so that its value must not be copied. */
export function isCredentialName(name: string): boolean {
  return /secret|passw|passphrase|token|credential|authoriz|cookie|(api|access|private).?key|^key$/i.test(name);
}
