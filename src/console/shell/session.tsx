import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Grant } from '../../runtime/token.ts';
import type { HealthResponse } from '../api/types.ts';

export interface ConsoleSession {
  me: Grant;
  /** Kept up to date. Absent until its first reply. */
  health?: HealthResponse;
}

export const SessionContext = createContext<ConsoleSession | undefined>(undefined);

export const useSession = (): ConsoleSession => useContext(SessionContext) as ConsoleSession;
