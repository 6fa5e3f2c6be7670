import manifest from '../../../package.json' with { type: 'json' };
import type { CommandAction } from '../../commands/program.ts';
import { serveEditor } from '../../editor/server/index.ts';

/** The server ends the process when the editor says so or goes away. */
const lsp: CommandAction<object> = () => {
  serveEditor(manifest.version);
  return 0;
};
export default lsp;
