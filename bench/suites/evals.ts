// `tenon eval` against promptfoo, as whole processes: one prompt, one check of its text, a model that answers at once,
// and 16 cases at a time. promptfoo needs Node 22 or later.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { installPackagesIn } from '../../scripts/install-packages.ts';
import { writeFiles } from '../catalog.ts';
import { type Contender, interleave, runOnce } from '../measure.ts';
import { driverFile } from '../release.ts';
import { printFigures, printTargets } from '../report.ts';
import { type Options, PEERS, TENON } from '../suite.ts';

const PROMPTFOO = join(PEERS, 'promptfoo');
/** How many times faster than promptfoo Tenon should be, by the number of cases. */
const TARGETS: Record<number, number> = { 20: 4, 1000: 5 };
const LARGEST_FOR_PEER = 1_000;

/** The model streams as many numbers as the prompt's first word says, with no pause. */
const promptOf = (question: string): string => `5 0 ${question}`;
const EXPECTED = '3 4';

function tenonOn(directory: string, url: string, questions: string[]): Contender {
  writeFiles(directory, {
    'tenon.yaml': { models: { default: { provider: 'openai-compatible', model: 'words', url } } },
    'agents/ask.yaml': {
      input: { type: 'object', required: ['question'], properties: { question: { type: 'string' } } },
      prompt: promptOf('${{ input.question }}'),
    },
    'agents/cases.jsonl': questions
      .map((question) => JSON.stringify({ input: { question }, expected: EXPECTED }))
      .join('\n'),
    'agents/ask.eval.yaml': {
      cases: { file: './cases.jsonl' },
      scores: [{ id: 'correct', value: '${{ result.includes(case.expected) }}' }],
      require: { correct: 1 },
    },
  });
  const cache = `${directory}-cache`;
  const prepare = (): void => rmSync(cache, { recursive: true, force: true });
  return { cwd: directory, args: [TENON, 'eval', '--concurrency', '16'], env: { XDG_CACHE_HOME: cache }, prepare };
}

function promptfooOn(directory: string, url: string, questions: string[], ...flags: string[]): Contender {
  writeFiles(directory, {
    'promptfooconfig.json': {
      prompts: [promptOf('{{question}}')],
      providers: [{ id: 'openai:chat:words', config: { apiBaseUrl: url, apiKey: 'none' } }],
      tests: questions.map((question) => ({ vars: { question }, assert: [{ type: 'contains', value: EXPECTED }] })),
    },
  });
  const off = ['TELEMETRY', 'UPDATE', 'SHARING', 'REMOTE_GENERATION'].map((name) => [`PROMPTFOO_DISABLE_${name}`, '1']);
  const command = join(PROMPTFOO, 'node_modules/.bin/promptfoo');
  const contender = {
    cwd: directory,
    args: [command, 'eval', '-j', '16', '--no-table', '--no-progress-bar', ...flags],
    env: { ...Object.fromEntries(off), PROMPTFOO_CONFIG_DIR: join(directory, 'home') },
  };
  // The first run makes its database, and fills its cache.
  runOnce(contender);
  return contender;
}

/** promptfoo opens outside connections even when it is told not to, so the suite starts again with only loopback. */
function runWithoutNetwork(sizes: number[], { rounds, scratch }: Options): void {
  const suite = [
    process.argv[1] as string,
    'evals',
    '--rounds',
    `${rounds}`,
    '--sizes',
    `${sizes}`,
    '--scratch',
    scratch,
  ];
  const shell = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh', process.execPath, ...process.execArgv, ...suite];
  execFileSync('unshare', ['--map-root-user', '--net', ...shell], { stdio: 'inherit' });
}

export default async function evals(options: Options): Promise<void> {
  const { sizes = [20, 1_000, 10_000], rounds, scratch } = options;
  if (Number.parseInt(process.versions.node, 10) < 22) return console.log('\nThe suite evals needs Node 22 or later.');
  installPackagesIn(PROMPTFOO, 'Installing promptfoo in bench/peers/promptfoo.');
  if (Object.keys(networkInterfaces()).some((name) => name !== 'lo')) return runWithoutNetwork(sizes, options);

  const model = spawn(process.execPath, [driverFile('streaming-model.mjs')], { stdio: ['ignore', 'pipe', 'inherit'] });
  const medians = new Map<number, number>();
  try {
    const { url } = JSON.parse(String(await once(model.stdout, 'data')));
    for (const size of sizes) {
      const questions = Array.from({ length: size }, (_, index) => `question ${index}`);
      const folder = (name: string): string => join(scratch, `${name}-${size}`);
      const peers: Record<string, Contender> =
        size > LARGEST_FOR_PEER
          ? {}
          : {
              'promptfoo, cache warm': promptfooOn(folder('warm'), url, questions),
              'promptfoo, no cache': promptfooOn(folder('bare'), url, questions, '--no-cache', '--no-write'),
            };
      const figures = interleave({ Tenon: tenonOn(folder('tenon'), url, questions), ...peers }, rounds);
      printFigures(`${size} cases`, 'ms', figures);
      const [tenon = 0, ...others] = Object.values(figures).map(({ median }) => median);
      medians.set(size, tenon);
      const [atLeast, tenth] = [TARGETS[size], medians.get(size / 10)];
      if (atLeast)
        printTargets([{ what: 'Times faster than the better', found: Math.min(...others) / tenon, atLeast }]);
      if (tenth) printTargets([{ what: 'Against a tenth of the cases', found: tenon / tenth, atMost: 10 }]);
    }
  } finally {
    model.kill();
  }
}
