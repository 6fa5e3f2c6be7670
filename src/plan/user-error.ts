/** Something that the user can mend. It is shown as its message alone, never with a stack trace. */
export class UserError extends Error {
  /** 1: the catalog, a test or the run failed. 2: wrong use or a broken environment. */
  readonly exitCode: 1 | 2;

  constructor(message: string, exitCode: 1 | 2 = 2) {
    super(message);
    this.exitCode = exitCode;
  }
}
