// The `tenon lsp` command.
import manifest from '../../../package.json' with { type: 'json' };
import type { CommandAction } from '../../commands/program.ts';
import { serveEditor } from '../../editor/server/index.ts';

/** `tenon lsp`: starts the language server. The server ends the process when the editor asks it to or disconnects. */
const lsp: CommandAction<object> = () => {
  serveEditor(manifest.version);
  return 0;
};
export default lsp;
