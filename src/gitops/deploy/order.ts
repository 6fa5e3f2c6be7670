/** What a server asks of the gate, which runs as a process of its own. */
export interface GateRequest {
  root: string;
  /** Null for the working tree. */
  commit: string | null;
  out: string;
  /** The names of the active release's secrets, which stay secret even if the commit no longer declares them. */
  secrets: string[];
}

/** Why a catalog may not go live. */
export type GateFailure = { message: string; findings: GateDiagnostic[] };
export type GateDiagnostic = { code: string; file: string; line: number; column: number; message: string };

/** Without an objection, the release is in `out`. */
export interface GateResult {
  objection?: GateFailure;
}
