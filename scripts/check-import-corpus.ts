// Imports real OpenAPI documents and skills with the built command, validates and builds them, exports each skill and
// imports it again. If a document is named petstore, its tools are run against a loopback server.
// Usage: tsx scripts/check-import-corpus.ts FOLDER   (with openapi/*.yaml and skills/NAME/SKILL.md)
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { recorder } from '../test/support/recorder.ts';

const TENON = resolve(import.meta.dirname, '../lib/tenon.js');
const PET = { id: 7, name: 'Rex', photoUrls: [] };
const ORDER = { id: 1, petId: 7 };
const USER = { username: 'ada' };
const TOKEN = 'Bearer petstore-secret';

/** Each row has a tool, its input, the server's reply, the expected request line and the expected credential. */
const CALLS: [string, { body?: object; [name: string]: unknown }, unknown, string, string?][] = [
  ['addPet', { body: PET }, PET, 'POST /pet', TOKEN],
  ['updatePet', { body: PET }, PET, 'PUT /pet', TOKEN],
  ['findPetsByStatus', { status: 'sold' }, [PET], 'GET /pet/findByStatus?status=sold', TOKEN],
  ['findPetsByTags', { tags: ['a b', 'c'] }, [PET], 'GET /pet/findByTags?tags=a%20b&tags=c', TOKEN],
  ['getPetById', { petId: 7 }, PET, 'GET /pet/7', 'petstore-secret'],
  ['updatePetWithForm', { petId: 7, name: 'R&x' }, PET, 'POST /pet/7?name=R%26x', TOKEN],
  ['deletePet', { petId: 7 }, null, 'DELETE /pet/7', TOKEN],
  ['getInventory', {}, { sold: 1 }, 'GET /store/inventory', 'petstore-secret'],
  ['placeOrder', { body: ORDER }, ORDER, 'POST /store/order'],
  ['getOrderById', { orderId: 1 }, ORDER, 'GET /store/order/1'],
  ['deleteOrder', { orderId: 1 }, null, 'DELETE /store/order/1'],
  ['createUser', { body: USER }, USER, 'POST /user'],
  ['createUsersWithListInput', { body: [USER] }, USER, 'POST /user/createWithList'],
  ['loginUser', { username: 'ada', password: 'p=1' }, '"ok"', 'GET /user/login?username=ada&password=p%3D1'],
  ['logoutUser', {}, null, 'GET /user/logout'],
  ['getUserByName', { username: 'a/b' }, USER, 'GET /user/a%2Fb'],
  ['updateUser', { username: 'ada', body: USER }, null, 'PUT /user/ada'],
  ['deleteUser', { username: 'ada' }, null, 'DELETE /user/ada'],
];

const corpus = process.argv[2];
if (!corpus) throw new Error('Give the corpus folder.');
const catalog = mkdtempSync(join(tmpdir(), 'tenon-imports-'));
const server = await recorder();

function run<Report>(...args: string[]): Report {
  return JSON.parse(execFileSync(process.execPath, [TENON, ...args, '--json'], { cwd: catalog, encoding: 'utf8' }));
}

function git(...args: string[]): void {
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd: catalog,
    stdio: 'pipe',
  });
}

function importDocuments(folder: string): void {
  for (const file of readdirSync(folder).filter((name) => /\.(ya?ml|json)$/.test(name))) {
    type Report = { tools: string[]; secrets: object; left_out: { at: string; reason: string }[] };
    const report = run<Report>('import', 'openapi', join(folder, file), '--server', `${server.url}/base`);
    console.log(`${file}: ${report.tools.length} tools`);
    for (const { at, reason } of report.left_out) console.log(`  left out of ${at}: ${reason}`);
    if (!file.startsWith('petstore')) continue;
    assert.deepEqual(report.tools.toSorted(), CALLS.map(([name]) => name).sort());
    for (const secret of Object.keys(report.secrets)) process.env[secret] = 'petstore-secret';
  }
}

function importSkills(folder: string): void {
  const names: string[] = [];
  for (const entry of readdirSync(folder, { withFileTypes: true }).filter((one) => one.isDirectory()))
    names.push(run<{ skill: string }>('import', 'skill', join(folder, entry.name)).skill);
  git('init');
  git('add', '.');
  git('commit', '-m', 'Import');
  for (const name of names) {
    run('export', 'skill', name, '--format', 'skill', '--out', 'exported');
    rmSync(join(catalog, `skills/${name}.yaml`));
    run('import', 'skill', `exported/${name}`);
  }
  assert.deepEqual(run<{ changes: unknown[] }>('diff', 'HEAD').changes, []);
  console.log(`${names.length} skills: exported and imported again with an empty diff`);
}

async function callPetstore(): Promise<void> {
  const { open } = await import(pathToFileURL(join(catalog, 'dist/runtime.mjs')).href);
  const release = await open({ state: join(catalog, 'state') });
  try {
    for (const [name, input, reply, line, credential] of CALLS) {
      server.reply = reply;
      const { status, error } = await release.run(name, input, { kind: 'tool' });
      assert.equal(status, 'completed', `${name}: ${error?.message}`);
      const request = server.requests.pop();
      assert.ok(request);
      assert.equal(`${request.method} ${request.url}`, line.replace(' ', ' /base'));
      assert.equal(request.headers.authorization ?? request.headers.api_key, credential, name);
      assert.equal(request.body, JSON.stringify(input.body) ?? '', name);
    }
  } finally {
    await release.close();
  }
  console.log(`${CALLS.length} Petstore tools made the right request`);
}

try {
  writeFileSync(join(catalog, 'tenon.yaml'), '');
  importDocuments(resolve(corpus, 'openapi'));
  importSkills(resolve(corpus, 'skills'));
  assert.deepEqual(run<{ diagnostics: unknown[] }>('validate').diagnostics, []);
  run('build');
  console.log('validate has no diagnostics, and build passes');
  await callPetstore();
} finally {
  server.close();
  rmSync(catalog, { recursive: true, force: true });
}
