// Declares the commands that both `tenon` and a release's `runtime.mjs` have: `run`, `runs`, `serve` and the rest.
// Their code is in actions/, and is loaded only when the command is used.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../plan/duration.ts';
import { KINDS } from '../plan/reference.ts';
import { RUN_STATUSES } from '../runtime/core/runtime.ts';
import { DEFAULT_RIGHTS, RIGHTS } from '../runtime/core/token.ts';
import type { ServeOptions } from './actions/serve.ts';
import { onDemand } from './program.ts';
import type { ReleaseSource } from './release-source.ts';
import type { RunCommand } from './session.ts';

const STATE_HELP = 'the state folder (default: TENON_STATE, else .tenon)';
const JSON_VALUE_HELP = 'JSON, @FILE, or - for standard input';

/** What the calling program contributes to the shared commands. */
export interface RuntimeCommandsConfig {
  loadReleaseSource(): Promise<ReleaseSource>;
  /**
   * Makes the option that selects another backend than the state folder, such as `--temporal`. Every command that can
   * work on another backend gets the option, except `serve`, which takes its extra options from `serve` below.
   */
  backendOption?(): Option;
  /** Extra options for `serve`, and the implementation of `serve` that understands them. */
  serve?: { options: Option[]; load(): Promise<RunCommand<ServeOptions>> };
}

export function addRuntimeCommands(program: Command, config: RuntimeCommandsConfig): void {
  const add = <Options>(
    usage: string,
    description: string,
    load: () => Promise<RunCommand<Options>>,
    parent = program,
  ): Command =>
    parent
      .command(usage)
      .description(description)
      .action(onDemand(async () => ({ default: (await load())(await config.loadReleaseSource()) })));
  const loadRunActions = (): Promise<typeof import('./actions/run-actions.ts')> => import('./actions/run-actions.ts');

  const runCommands = [
    add('run <name>', 'run a workflow until it ends or waits', async () => (await import('./actions/run.ts')).run)
      .addOption(new Option('--kind <kind>', 'run a definition of this kind').choices(KINDS))
      .option('--input <json>', `${JSON_VALUE_HELP} (default: {})`)
      .option('--key <key>', 'names the piece of work: one key has one run')
      .option('--env <name>', 'an environment of tenon.yaml'),
    add('chat <name>', 'talk to an agent or a workflow', async () => (await import('./actions/chat.ts')).chat)
      .option('--conversation <id>', 'go on with this conversation, or start one with this id')
      .option('--message <text>', 'send only this (default: each line of standard input)')
      .option('--input <json>', `the input's other fields: ${JSON_VALUE_HELP}`)
      .option('--user <name>', 'talk as this end user')
      .option('--env <name>', 'an environment of tenon.yaml'),
    add('runs [run]', "list runs, or show one run's timeline", async () => (await import('./actions/runs.ts')).runs)
      .addOption(new Option('--status <status>', 'only runs with this status').choices(RUN_STATUSES))
      .option('--name <name>', 'only runs of this workflow')
      .option('--key <key>', 'only runs with this key')
      .option('--release <id>', 'only runs on this release')
      .option('--user <name>', 'only runs for this end user')
      .option('--conversation <id>', 'only runs of conversations with this id')
      .option('--limit <count>', 'at most so many, newest first (default: 50)', parseCountOption)
      .option('--before <run>', 'only runs older than this one'),
    add('approve <wait>', 'approve what a run waits for', async () => (await loadRunActions()).approve)
      .option('--data <json>', `for the approval's form: ${JSON_VALUE_HELP}`)
      .option('--comment <text>', 'kept with the decision'),
    add('reject <wait>', 'reject what a run waits for', async () => (await loadRunActions()).reject).option(
      '--comment <text>',
      'kept with the decision',
    ),
    add('send <event> <key>', 'send an event to the run that waits for it', async () => (await loadRunActions()).send)
      .option('--data <json>', JSON_VALUE_HELP)
      .option('--id <id>', 'an event sent twice with one id counts once'),
    add('cancel [run]', 'cancel a run, undoing its steps', async () => (await loadRunActions()).cancel).option(
      '--release <id>',
      'cancel every unfinished run of this release',
    ),
    add('resume [run]', 'continue runs that were cut off or are due', async () => (await loadRunActions()).resume),
  ];
  const loadServe = config.serve?.load ?? (async () => (await import('./actions/serve.ts')).serve);
  const serve = add('serve', 'serve the HTTP API', loadServe)
    .option('--port <port>', '0 takes any free port', parsePortOption, 8080)
    .option('--host <host>', 'the address to listen on', parseHostOption, '127.0.0.1')
    .option('--cors <origin>', 'lets web pages of this origin call the API; may be repeated', parseOriginOption)
    .option('--env <name>', 'an environment of tenon.yaml')
    .option(
      '--grace <duration>',
      'how long calls with an effect get to finish at a stop (default: 5s)',
      parseDurationOption,
    );
  const mcp = add(
    'mcp',
    'offer the workflows and skills to an MCP client',
    async () => (await import('./actions/mcp.ts')).mcp,
  )
    .option('--env <name>', 'an environment of tenon.yaml')
    .option('--state <dir>', STATE_HELP);
  for (const command of [...runCommands, serve])
    command.option('--reveal', 'show sensitive data in place of [sensitive]');

  const [deploy, releases, prune] = [
    add(
      'deploy [release]',
      'make a release the active one, given its folder or an earlier id',
      async () => (await import('./actions/deploy.ts')).deploy,
    )
      .option('--env <name>', 'an environment of tenon.yaml (default: that of the active release)')
      .option('--no-env', 'use the plain vars')
      .option('--now', 'go live at once, without a rollout')
      .addOption(
        new Option('--share <percent>', 'roll it out to this share of new runs')
          .argParser(parseShareOption)
          .conflicts('now'),
      )
      .option('--dry-run', 'show what would change, and change nothing'),
    add('releases', 'list what is and was active', async () => (await import('./actions/releases.ts')).releases).option(
      '--limit <count>',
      'at most so many, newest first (default: 50)',
      parseCountOption,
    ),
    add('prune', 'erase old payloads and conversations', async () => (await import('./actions/prune.ts')).prune)
      .option(
        '--older-than <duration>',
        'only what ended or was sent this long ago (default: 30d)',
        parseDurationOption,
      )
      .option('--dry-run', 'count what would be erased, and change nothing'),
  ];
  const stats = add(
    'stats',
    'show where time, money and failures go',
    async () => (await import('./actions/stats.ts')).stats,
  )
    .option('--name <name>', 'only runs of this workflow')
    .option('--release <id>', 'only runs on this release')
    .option('--since <when>', 'only runs that started from then on: 7d, 2027-01-31 or 2027-01-31T09:00Z')
    .option('--until <when>', 'only runs that started before then');

  const rollout = program.command('rollout').description('show, promote or abort the candidate release');
  const loadRolloutActions = (): Promise<typeof import('./actions/rollout.ts')> => import('./actions/rollout.ts');
  const rolloutCommands = [
    add('status', 'compare it with the active release', async () => (await loadRolloutActions()).status, rollout),
    add('promote', 'make it the active release', async () => (await loadRolloutActions()).promote, rollout),
    add('abort', 'withdraw it', async () => (await loadRolloutActions()).abort, rollout),
  ];

  const token = program.command('token').description('create, list and revoke access tokens for the server');
  const loadTokenActions = (): Promise<typeof import('./actions/token.ts')> => import('./actions/token.ts');
  const tokenCommands = [
    add('create <name>', 'make a token, and print it once', async () => (await loadTokenActions()).create, token)
      .option('--role <role>', 'a role that approvals ask for; repeat it, or use commas', parseListOption)
      .option('--can <rights>', `of ${RIGHTS.join(', ')} (default: ${DEFAULT_RIGHTS.join(',')})`, parseListOption)
      .option('--admin', 'an administrator, who may do everything'),
    add('list', 'list the tokens, without their secrets', async () => (await loadTokenActions()).list, token),
    add('revoke <name>', "end a token's access at once", async () => (await loadTokenActions()).revoke, token),
  ];
  for (const command of [...runCommands, serve, stats, deploy, releases, prune, ...rolloutCommands, ...tokenCommands]) {
    command.option('--state <dir>', STATE_HELP).option('--json', 'print JSON');
  }

  // The caller's options are added last, so that `--help` lists them last.
  for (const option of config.serve?.options ?? []) serve.addOption(option);
  if (config.backendOption) {
    for (const command of [...runCommands, mcp, deploy, releases, stats, ...rolloutCommands])
      command.addOption(config.backendOption());
  }
}

export function parseCountOption(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Expected a whole number from 1.');
  return Number(text);
}

function parseShareOption(text: string): number {
  const share = /^\d{1,3}(\.\d+)?%?$/.test(text) ? Number.parseFloat(text) : 0;
  if (share === 0 || share > 100) throw new InvalidArgumentError('Expected a percentage above 0 and up to 100.');
  return share;
}

function parsePortOption(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('Expected 0 to 65535.');
  return Number(text);
}

/** Refuses an empty host, which usually comes from an unset variable. Node would listen on every address for it. */
function parseHostOption(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Expected an address, such as 127.0.0.1 or 0.0.0.0.');
  return text;
}

function parseOriginOption(text: string, previous: string[] = []): string[] {
  if (!/^https?:\/\/[^/?#@*,]+\/?$/i.test(text) || !URL.canParse(text))
    throw new InvalidArgumentError('Expected an origin with no path, such as https://shop.example.com.');
  return [...previous, new URL(text).origin];
}

export function parseDurationOption(text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) throw new InvalidArgumentError('Expected a duration such as 500ms, 30s or 5m.');
  return milliseconds;
}

/** Collects the values of an option that may be repeated or hold commas: `--role a,b --role c` gives all three. */
function parseListOption(text: string, previous: string[] = []): string[] {
  return [...previous, ...text.split(',').map((word) => word.trim())];
}
