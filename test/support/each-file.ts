// Test files share their worker's process and modules, so each file must leave the environment as it found it.
import { afterAll, vi } from 'vitest';
import { setVariables } from './in-process.ts';

const before = { ...process.env };

afterAll(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  const added = Object.keys(process.env).map((name) => [name, undefined]);
  setVariables({ ...Object.fromEntries(added), ...before });
});
