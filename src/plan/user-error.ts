/** An error that the user can fix. Only its message is shown, never a stack trace. */
export class UserError extends Error {
  /** It is 1 if the catalog, a test or a run failed, and 2 for wrong usage or a broken environment. */
  readonly exitCode: 1 | 2;

  constructor(message: string, exitCode: 1 | 2 = 2) {
    super(message);
    this.exitCode = exitCode;
  }
}
