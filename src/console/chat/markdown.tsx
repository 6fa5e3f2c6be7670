// Shows Markdown that a model wrote. The library only parses it: every element is made here, so no text becomes markup.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { type ComponentChild, h, type VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { Icon } from '../components/icon.tsx';

const LINK_PROTOCOLS = ['https:', 'http:', 'mailto:'];
/** The page has headings of its own, so those of a message begin at this level. */
const TOP_HEADING_LEVEL = 3;
/** The parser decodes numeric references, and leaves named ones to a browser's HTML parser, which is not used here. */
const ENTITIES = new Map(
  Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0', ndash: '–', mdash: '—' }),
);

export function Markdown({ text }: { text: string }): VNode {
  return useMemo(() => <div class="markdown">{renderDocument(text)}</div>, [text]);
}

function renderDocument(text: string): ComponentChild {
  try {
    return render(Lexer.lex(text, { gfm: true, breaks: true }));
  } catch {
    // Thousands of nested quotes or lists overflow the parser's stack.
    return plainParagraph(text);
  }
}

const render = (tokens: Token[]): ComponentChild[] => tokens.map((token) => renderToken(token as MarkedToken));

function renderToken(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case 'paragraph':
      return <p dir="auto">{render(token.tokens)}</p>;
    case 'heading':
      return h(`h${Math.min(6, TOP_HEADING_LEVEL + token.depth - 1)}`, { dir: 'auto' }, render(token.tokens));
    case 'blockquote':
      return <blockquote>{render(token.tokens)}</blockquote>;
    case 'list':
      return h(token.ordered ? 'ol' : 'ul', { dir: 'auto', start: token.start || null }, render(token.items));
    case 'list_item':
      // A browser looks for a list's direction only in elements that have none of their own.
      return <li>{token.tokens.map((each) => renderItemPart(each as MarkedToken))}</li>;
    case 'checkbox':
      return <input type="checkbox" checked={token.checked} disabled />;
    case 'table':
      return renderTable(token);
    case 'code':
      return <pre dir="ltr">{token.text}</pre>;
    case 'codespan':
      return <code dir="auto">{token.text}</code>;
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, null, render(token.tokens));
    case 'hr':
    case 'br':
      return h(token.type, null);
    case 'link':
      return renderLink(token.href, render(token.tokens));
    case 'image':
      // Loading an image would send its address, and whatever a model was tricked into putting there, to a stranger.
      return (
        <span class="image">
          <Icon name="image" /> {decodeEntities(token.text) || 'Image'}
        </span>
      );
    case 'html':
      // Models use this tag to break a line in a table's cell, where Markdown has no other way.
      if (/^<br\s*\/?>$/i.test(token.text)) return <br />;
      return token.block ? plainParagraph(token.text) : token.text;
    case 'text':
      return token.tokens ? render(token.tokens) : decodeEntities(token.text);
    case 'escape':
      return token.text;
    case 'space':
    case 'def':
      return null;
  }
}

function renderItemPart(token: MarkedToken): ComponentChild {
  return token.type === 'paragraph' ? <p>{render(token.tokens)}</p> : renderToken(token);
}

/** A link with any other protocol, or with a relative address, is only its text. */
function renderLink(address: string, content: ComponentChild): ComponentChild {
  const href = decodeEntities(address);
  const url = URL.canParse(href) && new URL(href);
  if (!url || !LINK_PROTOCOLS.includes(url.protocol)) return content;
  return (
    <a href={url.href} title={url.href} target="_blank" rel="noopener noreferrer">
      {content}
    </a>
  );
}

function renderTable({ header, rows }: Tokens.Table): VNode {
  const renderRow = (cells: Tokens.TableCell[]): VNode => (
    <tr>
      {cells.map((cell) => h(cell.header ? 'th' : 'td', { style: { textAlign: cell.align } }, render(cell.tokens)))}
    </tr>
  );
  return (
    <div class="table" dir="auto">
      <table>
        <thead>{renderRow(header)}</thead>
        <tbody>{rows.map(renderRow)}</tbody>
      </table>
    </div>
  );
}

const plainParagraph = (text: string): VNode => (
  <p class="plain" dir="auto">
    {text.trimEnd()}
  </p>
);

const decodeEntities = (text: string): string => text.replace(/&(\w+);/g, (whole, name) => ENTITIES.get(name) ?? whole);
