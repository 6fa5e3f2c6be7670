import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parse } from 'yaml';
import { runInProcess } from './in-process.ts';

export const ROOT = resolve(import.meta.dirname, '../..');
export const TENON = join(ROOT, 'lib/tenon.js');

/** Writes files below a folder. An object is written as JSON, which is YAML too. */
export function write(directory, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    const raw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(directory, path), raw ? content : JSON.stringify(content, null, 2));
  }
  return directory;
}

export const read = (...path) => readFileSync(join(...path), 'utf8');
export const readYaml = (...path) => parse(read(...path));

export const folder = (files = {}) => write(mkdtempSync(join(process.env.TEST_SCRATCH, 'case-')), files);
export const catalog = (files = {}) => folder({ 'tenon.yaml': '', ...files });

/** Runs Node to its end. */
export function node(cwd, args, { env = {}, input = '' } = {}) {
  return new Promise((done) => {
    const options = { cwd, env: { ...process.env, NO_COLOR: '1', ...env }, maxBuffer: 2 ** 28 };
    const child = execFile(process.execPath, args, options, (_error, stdout, stderr) =>
      done(withJson({ code: child.exitCode, signal: child.signalCode, stdout, stderr })),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

/** Runs a command of the built package in this process, one command at a time. Most tests want this. */
export const tenon = async (cwd, args, { env = {} } = {}) =>
  withJson(await runInProcess(join(ROOT, 'lib/main.js'), cwd, args, { NO_COLOR: '1', ...env }));

/**
 * Runs a command in a process of its own. A test needs that for standard input, signals, Node's own variables and
 * commands that overlap, and where nothing may be remembered from an earlier command.
 */
export const tenonProcess = (cwd, args, options = {}) => node(cwd, [TENON, ...args], options);

/** Adds `json`, which parses the standard output. */
const withJson = (result) => ({
  ...result,
  get json() {
    if (!result.stdout) throw new Error(`No output. Exit code ${result.code}: ${result.stderr}`);
    return JSON.parse(result.stdout);
  },
});

export const findings = async (cwd) => (await tenon(cwd, ['validate', '--json'])).json.diagnostics;

export function git(cwd, ...args) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'init.defaultBranch=main'];
  return execFileSync('git', [...identity, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
}
