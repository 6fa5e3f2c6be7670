import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Finds the browser for the console's tests and benchmark: the one that `CHROMIUM` names, or the first on the PATH. */
export function chromiumPath(): string | undefined {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return process.env.CHROMIUM || NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}
