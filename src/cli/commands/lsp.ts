import manifest from '../../../package.json' with { type: 'json' };
import type { Action } from '../../commands/program.ts';
import { serveEditor } from '../../editor/server/index.ts';

/** The server ends the process when the editor says so or goes away. */
const lsp: Action<object> = () => {
  serveEditor(manifest.version);
  return 0;
};
export default lsp;
