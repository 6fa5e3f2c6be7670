import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import MiniSearch from 'minisearch';
import type { Handler, Output } from '../tenon.d.ts';

const MAX_RESULTS = 3;
const MAX_QUERY_LENGTH = 1000;
/** A heading, or a paragraph of up to 1,000 characters, so that the results fit in a small model's context. */
const HEADING_OR_PARAGRAPH = /^#+ ([^\r\n]*)|\S(?:(?!\n\s*\n|\n#+ ).){0,999}/gmsu;

const segmenter = new Intl.Segmenter('en', { granularity: 'word' });

/** Finds words in any script, also in those without spaces, such as Chinese, Japanese and Thai. */
function wordsOf(text: string): string[] {
  const segments = [...segmenter.segment(text.normalize('NFKC').replace(/['’]/g, ' '))];
  return segments.filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment);
}

/** Drops what people often leave out: capitals, accents, and Arabic's vowel marks and article. */
function simplify(word: string): string {
  const decomposed = word.toLowerCase().normalize('NFD');
  return decomposed.replace(/[\u0300-\u036f\u064b-\u065f]|^ال/g, '').normalize();
}

/** Reads each paragraph of a folder's Markdown and text files, with the heading above it. */
function* paragraphsIn(folder: string): Generator<Output<'search_help'>[number]> {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  for (const page of names.filter((name) => /\.(md|txt)$/i.test(name)).sort()) {
    const content = readFileSync(join(folder, page), 'utf8').trim();
    let heading = '';
    for (const [text, title] of content.matchAll(HEADING_OR_PARAGRAPH)) {
      if (title === undefined) yield { page, heading, text: text.trim() };
      else heading = title;
    }
  }
}

const index = new MiniSearch({ fields: ['heading', 'text'], tokenize: wordsOf, processTerm: simplify });
let paragraphs: Output<'search_help'> | undefined;

const searchHelp: Handler<'search_help'> = ({ query }, ctx) => {
  // A release's files never change, so they are indexed once.
  if (!paragraphs) {
    paragraphs = [...paragraphsIn(ctx.file('../help'))];
    index.addAll(paragraphs.map((paragraph, id) => ({ id, ...paragraph })));
  }
  // A long word also matches with another ending, or with a typo.
  const isLong = (word: string): boolean => word.length > 4;
  const results = index.search(query.slice(0, MAX_QUERY_LENGTH), { prefix: isLong, fuzzy: isLong });
  return results.slice(0, MAX_RESULTS).flatMap(({ id }: { id: number }) => paragraphs?.[id] ?? []);
};
export default searchHelp;
