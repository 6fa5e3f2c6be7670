// Undoes a reply's `Content-Encoding` while it is read, so that a reader can stop at its limit on size.
import type { IncomingMessage } from 'node:http';
import { pipeline, Readable, type Transform } from 'node:stream';
import { constants, createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';

export const ACCEPTED_ENCODINGS = 'gzip, deflate, br';

/** Each decoder takes memory, so a longer list of encodings is not undone. */
const MAX_ENCODINGS = 5;
/** With this, an empty body is no error. The reply to a HEAD names an encoding, and has no body. */
const ZLIB = { finishFlush: constants.Z_SYNC_FLUSH };
const BROTLI = { finishFlush: constants.BROTLI_OPERATION_FLUSH };

type Decoder = (source: Readable) => Readable;

const gunzip: Decoder = (source) => through(source, createGunzip(ZLIB));
const DECODERS = new Map<string, Decoder>([
  ['gzip', gunzip],
  ['x-gzip', gunzip],
  ['deflate', (source) => Readable.from(inflate(source), { objectMode: false })],
  ['br', (source) => through(source, createBrotliDecompress(BROTLI))],
]);

/** A body in an unknown encoding is returned as it came. */
export function decompressed(message: IncomingMessage): Readable {
  const names = message.headers['content-encoding']?.toLowerCase().split(',') ?? [];
  const decoders = names.flatMap((name) => DECODERS.get(name.trim()) ?? []);
  if (names.length === 0 || names.length > MAX_ENCODINGS || decoders.length < names.length) return message;
  const body = decoders.reduceRight<Readable>((source, decode) => decode(source), message);
  return body.once('close', () => message.destroy());
}

/** The reader of the result gets any error, so the callback has nothing to do. */
function through(source: Readable, decoder: Transform): Readable {
  return pipeline(source, decoder, () => {});
}

/** Some servers leave out the zlib header that `deflate` should have. Its first byte ends in 8. */
async function* inflate(source: Readable): AsyncGenerator<Buffer> {
  let first: Buffer | undefined;
  for await (first of source.iterator({ destroyOnReturn: false })) break;
  if (!first) return;
  const decoder = (first.readUInt8() & 0x0f) === 8 ? createInflate(ZLIB) : createInflateRaw(ZLIB);
  decoder.write(first);
  yield* through(source, decoder);
}
