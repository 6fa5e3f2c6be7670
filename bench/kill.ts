// What the suites that kill processes share.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { driverFile } from './release.ts';
import { printTargets } from './report.ts';

/** `seen` shows that the kills hit what they should, and every count in `faults` must be 0. */
export type Audit = Record<'seen' | 'faults', Record<string, number>>;

/** Starts a driver and kills it, so many milliseconds after its `start` or after its first output under `load`. */
export async function killDriver(
  cwd: string,
  [driver, ...args]: [string, ...string[]],
  moment: { from: string; milliseconds: number },
): Promise<void> {
  const child = spawn(process.execPath, [driverFile(driver), ...args], { cwd, stdio: ['ignore', 'pipe', 2] });
  const exit = once(child, 'exit');
  if (moment.from === 'load' && child.stdout) await Promise.race([once(child.stdout, 'data'), exit]);
  await sleep(moment.milliseconds);
  child.kill('SIGKILL');
  const [code, signal] = await exit;
  if (signal !== 'SIGKILL') throw new Error(`A process under load ended by itself, with ${signal ?? code}.`);
}

export function printAudit(kills: number, seed: number, { seen, faults }: Audit): void {
  console.log(`\n### ${kills} kills with SIGKILL, seed ${seed}`);
  printTargets([
    ...Object.entries(seen).map(([what, found]) => ({ what, found, atLeast: 1 })),
    ...Object.entries(faults).map(([what, found]) => ({ what, found, atMost: 0 })),
  ]);
  if (Object.values(faults).some((count) => count > 0)) process.exitCode = 1;
}
