// Runs the built `tenon` command in the test's own process, which takes a fraction of the time of starting Node.
import { pathToFileURL } from 'node:url';

/** A command owns the process's folder, environment and streams while it runs, so commands take turns. */
let queue = Promise.resolve();

/** Calls the `main` that `file` exports as if Node had been started in `cwd`, and gives what it printed. */
export function runInProcess(file, cwd, args, env) {
  const result = queue.then(() => run(file, cwd, args, env));
  queue = result.catch(() => {});
  return result;
}

async function run(file, cwd, args, env) {
  const { main } = await import(pathToFileURL(file).href);
  const before = { cwd: process.cwd(), argv: process.argv, exitCode: process.exitCode };
  process.chdir(cwd);
  process.argv = [process.execPath, file, ...args];
  process.exitCode = undefined;
  const envBefore = setVariables(env);
  const [stdout, stderr] = [process.stdout, process.stderr].map(capture);
  try {
    await main();
    return { code: process.exitCode ?? 0, signal: null, stdout: stdout.text(), stderr: stderr.text() };
  } finally {
    stdout.restore();
    stderr.restore();
    setVariables(envBefore);
    process.exitCode = before.exitCode;
    process.argv = before.argv;
    process.chdir(before.cwd);
  }
}

/** Sets environment variables, or removes those that are undefined. Gives the values that they had. */
export function setVariables(values) {
  const before = Object.fromEntries(Object.keys(values).map((name) => [name, process.env[name]]));
  for (const [name, value] of Object.entries(values)) {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  return before;
}

function capture(stream) {
  const { write } = stream;
  const listeners = stream.listeners('error');
  const chunks = [];
  stream.write = (chunk, ...rest) => {
    chunks.push(Buffer.from(chunk));
    if (typeof rest.at(-1) === 'function') process.nextTick(rest.at(-1));
    return true;
  };
  return {
    text: () => Buffer.concat(chunks).toString(),
    restore() {
      stream.write = write;
      for (const listener of stream.listeners('error'))
        if (!listeners.includes(listener)) stream.off('error', listener);
    },
  };
}
