import type { Plugin } from 'esbuild';

/**
 * Leaves two imports of the proxy agents out of the build. With DEBUG set, `debug` would print a proxy's password and
 * the headers of each request. `proxy-agent-negotiate` is for Kerberos, which Tenon does not offer.
 */
export const trimmedProxyAgents: Plugin = {
  name: 'trimmed-proxy-agents',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(debug|proxy-agent-negotiate)$/ }, ({ importer }) =>
      /[/\\]https?-proxy-agent[/\\]/.test(importer) ? { path: 'unused', namespace: 'left-out' } : undefined,
    );
    onLoad({ filter: /./, namespace: 'left-out' }, () => ({
      contents: 'export default () => () => {}; export function createNegotiateAuth() {}',
    }));
  },
};
