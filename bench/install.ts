import { installPackagesIn } from '../scripts/install-packages.ts';
import { PEERS } from './suite.ts';

export function installPeers(): void {
  installPackagesIn(PEERS, 'Installing the peers in bench/peers. One of them compiles for a minute or more.');
}
