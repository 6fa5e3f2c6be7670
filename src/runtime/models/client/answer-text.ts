// Separates a reply's text, as it arrives, from the reasoning that some models write into it between <think> tags.

const OPEN = '<think>';
const CLOSE = '</think>';
/** A tag after a quotation mark or a backtick is part of an answer that speaks of such tags. */
const QUOTES = '`"\'';
const CLOSE_AT_LINE_BREAK = /^<\/think>|<\/think>\n/m;

export class AnswerText {
  /** The text as the model wrote it. */
  raw = '';
  /** The reply had reasoning before a closing tag that nothing opened. This is known after `end`. */
  startedInReasoning = false;
  readonly #send: ((delta: string) => void) | undefined;
  #visible = '';
  #lastCharacter = '';
  #isBlank = true;
  /** The text that may turn out to be reasoning, or the start of a tag. */
  #held = '';
  #isInReasoning = false;
  /** The last characters of the reasoning, in which the closing tag may have begun. */
  #tail = '';
  #hadReasoning = false;
  readonly #expectsReasoning: boolean;

  /** With `startsInReasoning`, nothing is sent until the reply's first closing tag, or else its end. */
  constructor(send: ((delta: string) => void) | undefined, startsInReasoning: boolean) {
    this.#send = send;
    this.#expectsReasoning = startsInReasoning;
    this.#isInReasoning = startsInReasoning;
  }

  get hasReasoning(): boolean {
    return this.raw !== this.#visible;
  }

  add(delta: string): void {
    this.raw += delta;
    let rest = delta;
    while (rest !== '') rest = this.#isInReasoning ? this.#readReasoning(rest) : this.#readAnswer(rest);
  }

  /** Returns the answer, or undefined if reasoning has been sent as part of it. */
  end(isWhole: boolean): string | undefined {
    const isUnopened = this.#expectsReasoning && !this.raw.trimStart().startsWith(OPEN);
    this.startedInReasoning = isUnopened && (this.#hadReasoning || !isWhole);
    // An opening tag in the middle of a whole answer that is never closed was only text.
    if (!this.#isInReasoning || (isWhole && (!this.#isBlank || (isUnopened && !this.#hadReasoning)))) {
      this.#show(this.#held);
    }
    const close = this.raw.includes(OPEN) ? null : CLOSE_AT_LINE_BREAK.exec(this.#visible);
    if (!close || this.#hadReasoning) return this.#visible;
    this.startedInReasoning = true;
    this.#visible = this.#visible.slice(close.index + CLOSE.length).trimStart();
    return this.#send ? undefined : this.#visible;
  }

  /** Each of the two readers returns the text that is left for the other. */
  #readAnswer(delta: string): string {
    const text = this.#held + delta;
    this.#held = '';
    for (let at = text.indexOf('<'); at >= 0; at = text.indexOf('<', at + 1)) {
      const before = text[at - 1] ?? this.#lastCharacter;
      if (!OPEN.startsWith(text.slice(at, at + OPEN.length)) || (before !== '' && QUOTES.includes(before))) continue;
      const start = this.#isBlank && text.slice(0, at).trim() === '' ? 0 : at;
      this.#show(text.slice(0, start));
      this.#held = text.slice(start, at + OPEN.length);
      this.#isInReasoning = text.length >= at + OPEN.length;
      return text.slice(at + OPEN.length);
    }
    if (this.#isBlank && text.trim() === '') this.#held = text;
    else this.#show(text);
    return '';
  }

  #readReasoning(delta: string): string {
    const text = this.#tail + delta;
    const at = text.indexOf(CLOSE);
    if (at < 0) {
      this.#held += delta;
      this.#tail = text.slice(1 - CLOSE.length);
      return '';
    }
    this.#held = '';
    this.#tail = '';
    this.#isInReasoning = false;
    this.#hadReasoning = true;
    return text.slice(at + CLOSE.length);
  }

  #show(text: string): void {
    const shown = this.#isBlank && this.#hadReasoning ? text.trimStart() : text;
    if (shown === '') return;
    this.#visible += shown;
    this.#lastCharacter = shown.charAt(shown.length - 1);
    this.#isBlank = false;
    this.#send?.(shown);
  }
}
