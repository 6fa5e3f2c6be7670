/** What the server sends to the gate's process. */
export interface GateRequest {
  root: string;
  /** The commit to build, or null for the working tree. */
  commit: string | null;
  /** The folder to write the release to. */
  out: string;
  /** The names of the active release's secrets, which stay secret even if the commit no longer declares them. */
  secrets: string[];
}

/** Why a version of the catalog may not be deployed. The API names the diagnostics `findings`. */
export type GateFailure = { message: string; findings: GateDiagnostic[] };
export type GateDiagnostic = { code: string; file: string; line: number; column: number; message: string };

/** The gate's response. If there is no failure, the release is in the folder `out`. */
export interface GateResult {
  failure?: GateFailure;
}
