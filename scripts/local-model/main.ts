// Serves a model on this machine, and prints the settings that use it: npm run model -- --help
import { Command, InvalidArgumentError } from 'commander';
import { stringify } from 'yaml';
import { DEFAULT_MODEL } from './files.ts';
import { startLocalModel } from './server.ts';

const wholeNumber =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  };

const program = new Command('npm run model --')
  .description('Serve a model with llama.cpp, after installing and downloading what is missing.')
  .argument(
    '[model]',
    'a GGUF file; or on Hugging Face, OWNER/NAME/FILE.gguf or a SmolLM2 as OWNER/NAME',
    DEFAULT_MODEL,
  )
  .option('--port <port>', 'the port on 127.0.0.1', wholeNumber(0, 65_535), 8089)
  .option('--context <tokens>', "the size of the model's context window", wholeNumber(256, 2 ** 24), 8192)
  .parse();
const { port, context } = program.opts<{ port: number; context: number }>();

// npm runs a script in the package's folder, but a path is meant from where the user is.
process.chdir(process.env.INIT_CWD ?? '.');
// An exit, unlike a signal's default action, runs the handlers that stop the server and remove unfinished files.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));

try {
  const { name, url, ended } = await startLocalModel({ model: program.processedArgs[0], port, context });
  // On a CPU, reading a long prompt can take minutes before the first word comes.
  const settings = {
    provider: 'openai-compatible',
    model: name,
    url,
    max_context: context,
    timeout: '10m',
    options: { temperature: 0 },
  };
  console.error(`${name} is ready. Put this in tenon.yaml, and press Ctrl+C here when you are done.\n`);
  console.log(stringify({ models: { default: settings } }));
  throw new Error(`llama-server has ended. Its log ends:\n${await ended}`);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
