import { once } from 'node:events';
import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { catalog, folder, tenon, write } from '../support/command.ts';
import { editorOn } from '../support/editor.ts';

const tool = (field) =>
  `output: { type: object, required: [${field}], properties: { ${field}: { type: string } } }\nhttp: { url: "https://example.com/" }\n`;
const CALLER = 'steps:\n  - id: a\n    tool: get\nresult: ${{ steps.a.name }}\n';
const FILES = { 'tools/get.yaml': tool('name'), 'workflows/größe.yaml': CALLER };
const shows = (editor, expected) => expect.poll(editor.shown, { timeout: 30_000, interval: 10 }).toEqual(expected);

test('an unsaved edit gives diagnostics in the files that it concerns, until it is fixed or dropped', async () => {
  const editor = await editorOn(catalog(FILES));
  expect(await editor.check('tools/get.yaml', tool('title'))).toEqual([]);
  await shows(editor, { 'workflows/größe.yaml': ['unknown-field'] });
  await editor.check('tools/get.yaml', tool('name'));
  await shows(editor, {});
  await editor.check('tools/get.yaml', 'output: [');
  await shows(editor, { 'tools/get.yaml': ['invalid-yaml'] });
  await editor.check('tools/get.yaml', tool('title'));
  await shows(editor, { 'workflows/größe.yaml': ['unknown-field'] });
  await editor.client.close(editor.uriOf('tools/get.yaml'));
  await shows(editor, {});
  await editor.stop();
});

test('ranges hold the offending token, whatever the characters and line ends before it', async () => {
  const line = 'steps: [{ id: a, value: "日本語 😀👩‍👩‍👧 e\u0301 ${{ run.actr }}" }]';
  const directory = catalog({ 'workflows/closed.yaml': `\uFEFF${line}\r\n` });
  const editor = await editorOn(directory);
  const marked = (text, findings) => findings.map(({ range }) => TextDocument.create('', '', 0, text).getText(range));
  for (const text of [line, `\uFEFF${line}`, `\uFEFF# 😀\r\n\r\n${line}\r\n`, `# old Mac\r${line}\r`]) {
    expect(marked(text, await editor.check('workflows/a.yaml', text))).toEqual(['actr']);
  }
  // An editor takes the mark off a file as it opens it.
  expect(marked(line, editor.client.findings.get(editor.uriOf('workflows/closed.yaml')).diagnostics)).toEqual(['actr']);

  const [finding] = await editor.check('workflows/a.yaml', line);
  const { diagnostics } = (await tenon(directory, ['validate', '--json'])).json;
  expect(finding).toMatchObject({
    code: diagnostics[0].code,
    message: `${diagnostics[0].message}\n${diagnostics[0].hint}`,
  });
  expect(await editor.check('workflows/a.yaml', 'actor', finding.range)).toEqual([]);
  await editor.stop();
});

test('files that are changed, created, moved and deleted on disk are noticed', async () => {
  const directory = catalog({ 'workflows/größe.yaml': CALLER });
  const editor = await editorOn(directory);
  const caller = (code) => ({ 'workflows/größe.yaml': [code] });
  await shows(editor, caller('unknown-reference'));
  mkdirSync(join(directory, 'tools/deep/er'), { recursive: true });
  await editor.check('tenon.yaml', '');
  write(directory, { 'tools/deep/er/get.yaml': tool('title') });
  await shows(editor, caller('unknown-field'));
  write(directory, { 'tools/deep/er/get.yaml': tool('name') });
  await shows(editor, {});
  renameSync(join(directory, 'tools'), join(directory, 'attic'));
  await shows(editor, caller('unknown-reference'));
  write(directory, {
    'tools/get.yaml': `${tool('name').split('\n')[0]}\nhandler: ./get.ts`,
    'tools/get.ts': 'export default () => 1;',
  });
  await shows(editor, { 'tools/get.yaml': ['hash-drift'] });
  await tenon(directory, ['lock']);
  await shows(editor, {});
  write(directory, { 'tools/get.ts': 'export default (' });
  await shows(editor, { 'tools/get.ts': ['invalid-code'] });
  rmSync(join(directory, 'tenon.yaml'));
  await shows(editor, {});
  await editor.stop();
});

test('each file belongs to the nearest catalog, and one outside any is left alone', async () => {
  const directory = folder({
    'a/tenon.yaml': '',
    'a/tools/get.yaml': tool('name'),
    'a/inner/tenon.yaml': '',
    'b/tenon.yaml': '',
    'b/tools/get.yaml': tool('title'),
    'c/tenon.yaml': 'nonsense: 1',
  });
  symlinkSync(join(directory, 'b'), join(directory, 'link'));
  const editor = await editorOn(directory);
  await editor.client.type(editor.uriOf('workflows/x.yaml'), 'nonsense: [');
  await editor.client.type('untitled:Untitled-1', 'nonsense: [');
  for (const name of ['a', 'a/inner', 'link']) await editor.check(`${name}/workflows/x.yaml`, CALLER);
  await editor.check('a/compose.yaml', 'nonsense: [');
  const found = { 'a/inner/workflows/x.yaml': ['unknown-reference'], 'link/workflows/x.yaml': ['unknown-field'] };
  await shows(editor, found);
  expect([...editor.client.findings.keys()].filter((uri) => !/\/(a|link)\//.test(uri))).toEqual([]);
  expect((await editor.ask('completion', 'tools/y.yaml', '‸')).result).toBeNull();
  expect(await editor.labels('a/other.yaml', '‸')).toEqual([]);

  const c = [{ name: 'c', uri: editor.uriOf('c') }];
  const change = (event) => editor.client.connection.sendNotification('workspace/didChangeWorkspaceFolders', { event });
  await change({ added: c, removed: [] });
  await shows(editor, { ...found, 'c/tenon.yaml': ['unknown-key'] });
  await change({ added: [], removed: c });
  await shows(editor, found);

  write(directory, { 'tenon.yaml': '' });
  expect(await editor.check('workflows/x.yaml', 'nonsense: [')).toMatchObject([{ code: 'invalid-yaml' }]);
  await editor.stop();
});

test('bad input gets a diagnostic or no answer, and the server goes on', async () => {
  const directory = catalog({ ...FILES, 'tools/binary.yaml': Buffer.from([0xff, 0xfe, 0]) });
  const editor = await editorOn(directory);
  const codes = async (text) => (await editor.check('workflows/a.yaml', text)).map(({ code }) => code);
  expect(await codes('['.repeat(20_000))).toEqual(['file-limit']);
  expect(await codes(`# ${'x'.repeat(5_000_000)}`)).toEqual(['file-limit']);
  expect(await codes('a: &a [*a]')).toContain('invalid-yaml');
  const { connection, server } = editor.client;
  server.stdin.write('Content-Length: 5\r\n\r\n{nope');
  const params = { textDocument: { uri: editor.uriOf('workflows/a.yaml') }, position: { line: 99, character: 99 } };
  expect(await connection.sendRequest('textDocument/completion', params)).toEqual([]);
  await expect(connection.sendRequest('textDocument/nonsense', params)).rejects.toThrow(/Unhandled/);
  expect(await codes(CALLER)).toEqual([]);
  await shows(editor, { 'tools/binary.yaml': ['unreadable-file'] });

  write(directory, {
    'node_modules/bad/index.js': 'export default 1;',
    'node_modules/bad/package.json': '{',
    'tools/binary.yaml': 'handler: ./b.ts',
    'tools/b.ts': 'export { default } from "bad/index.js";',
  });
  await expect
    .poll(() => JSON.stringify([...editor.client.findings.values()]), { timeout: 30_000 })
    .toContain('package.json');
  rmSync(directory, { recursive: true });
  await shows(editor, {});
  server.stdin.end();
  expect((await once(server, 'exit'))[1]).toBeNull();
});
