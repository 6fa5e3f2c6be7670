import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer } from 'node:http2';
import { join } from 'node:path';
import { folder } from '../support/command.ts';
import { ADDRESS } from './support.ts';

const UNAUTHENTICATED = 16;

/** An authority, and a certificate of it that serves both ends. */
function makeCertificates() {
  const cwd = folder();
  const make = (name, ...args) => {
    const files = ['-keyout', `${name}.key`, '-out', `${name}.pem`, '-subj', `/CN=${name}`];
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
    execFileSync('openssl', ['req', '-x509', ...key, ...files, ...args], { cwd, stdio: 'pipe' });
  };
  make('authority');
  const extensions = ['-addext', 'subjectAltName=DNS:localhost', '-addext', 'basicConstraints=CA:FALSE'];
  make('end', '-CA', 'authority.pem', '-CAkey', 'authority.key', ...extensions);
  return { ca: join(cwd, 'authority.pem'), cert: join(cwd, 'end.pem'), key: join(cwd, 'end.key') };
}

/** TLS in front of the server. It lets through a request with the API key, or with a client certificate. */
export async function startFront(apiKey) {
  const paths = makeCertificates();
  const files = Object.fromEntries(Object.entries(paths).map(([name, path]) => [name, readFileSync(path)]));
  const server = createSecureServer({ ...files, requestCert: true, rejectUnauthorized: false });
  const behind = connect(`http://${ADDRESS}`);
  server.on('stream', (stream, headers) => {
    stream.on('error', () => {});
    if (headers.authorization !== `Bearer ${apiKey}` && !stream.session.socket.authorized) {
      const refusal = { 'grpc-status': UNAUTHENTICATED, 'grpc-message': 'Request unauthorized.' };
      return stream.respond({ 'content-type': 'application/grpc', ...refusal }, { endStream: true });
    }
    const request = behind.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.destroy());
    stream.on('close', () => request.close()).pipe(request);
    request.on('response', (reply) => {
      if (stream.destroyed) return;
      if ('grpc-status' in reply) return stream.respond(reply, { endStream: true });
      let trailers = {};
      request.on('trailers', (given) => (trailers = given));
      stream.respond(reply, { waitForTrailers: true });
      request.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => {
    behind.destroy();
    server.close();
  };
  return { address: `localhost:${server.address().port}`, ...paths, stop };
}
