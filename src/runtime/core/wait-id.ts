/** A run's requests are numbered as they are opened, and a replay gives each the same number again. */
export function waitId(run: string, ordinal: number): string {
  return `${run}.${ordinal}`;
}

export function parseWaitId(id: string): { run: string; ordinal: number | undefined } {
  const [, run = id, ordinal] = /^(.+)\.([1-9]\d{0,14})$/.exec(id) ?? [];
  return { run, ordinal: ordinal === undefined ? undefined : Number(ordinal) };
}
