// The template `support`. test/model/support.test.ts tries it with a real model.
import { expect, test } from 'vitest';
import { findings, folder, git, ROOT, read, tenon, write } from '../support/command.ts';

async function started() {
  const directory = folder();
  expect(await tenon(directory, ['init', '--template', 'support'])).toMatchObject({ code: 0 });
  return directory;
}

test('the search finds a paragraph in any script, however its file was saved', async () => {
  const directory = await started();
  const cases = [
    ['How much is shipping?', 'Delivery', 'Shipping costs'],
    ['can I retrn it', 'Returns and refunds', 'You can return'],
    ['寄到中国要几天', '配送', '十四天'],
    ['返品の送料は誰が払いますか', '返品', '当店'],
    ['ส่งไปประเทศไทยกี่วัน', 'การจัดส่ง', 'สิบวัน'],
    ['كم مدة شَحْن', 'الشحن', 'تسعة'],
    ['coute expedition', 'Expédition', '12 euros'],
    ['ＷＡＲＲＡＮＴＹ', 'Warranty', 'Two years,\r\nfor parts.'],
    ['гарантия', 'Other', 'Гарантия'],
    ['needle', '', 'needle'],
  ];
  write(directory, {
    'help/more/saved.MD': '\uFEFF# Warranty\r\nTwo years,\r\nfor parts.\r\n## Other\r\n\r\n\r\nГарантия.\r\n',
    'help/long.txt': `${'hay '.repeat(5000)}needle`,
    'help/empty.md': '',
    'help/logo.png': Buffer.from([0x89, 0, 0xff]),
  });
  await tenon(directory, ['lock']);
  for (const [query, heading, text] of cases) {
    const { output } = (await tenon(directory, ['run', 'search_help', '--input', JSON.stringify({ query }), '--json']))
      .json;
    const expected = { heading, text: expect.stringContaining(text.replace('\r', '')) };
    expect(output[0], query).toMatchObject(expected);
    expect(output[0].text.length).toBeLessThanOrEqual(1000);
  }
});

test('a changed page must be locked, shows in the diff, and reaches the release', async () => {
  const directory = await started();
  git(directory, 'init');
  git(directory, 'add', '.');
  git(directory, 'commit', '-m', 'Start');
  write(directory, { 'help/returns.md': read(directory, 'help/returns.md').replace('30 days', '60 days') });
  expect(await findings(directory)).toMatchObject([{ code: 'hash-drift' }]);
  await tenon(directory, ['lock']);
  expect((await tenon(directory, ['diff', '--format', 'markdown'])).stdout).toMatch(/^\+.*within 60 days/m);
  await tenon(directory, ['build']);
  expect(read(directory, 'dist/files/help/returns.md')).toContain('60 days');
});

test("the README's outline is valid with the template's tools", async () => {
  const directory = await started();
  const [outline] = /(?<=```yaml\n)chat: true\n.*?(?=```)/s.exec(read(ROOT, 'README.md'));
  write(directory, { 'workflows/outline.yaml': outline });
  expect(await findings(directory)).toEqual([]);
});
