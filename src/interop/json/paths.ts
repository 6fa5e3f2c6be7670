import { PARENT_SEGMENT } from '../../source/mounts.ts';

const UNPORTABLE = /[\\:*?"<>|\p{Cc}\p{Cf}]|[. ]$|^git~\d/iu;
const OWNED_FOLDER = new RegExp(`^(dist|${PARENT_SEGMENT})/|(^|/)node_modules(/|$)`, 'i');
const OWNED_FILE =
  /^(tenon\.(ya?ml|lock|packs\.json|d\.ts)|package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-[\w-]+\.yaml|(docs\/)?CODEOWNERS)$/i;

/** Why a file of this path may not travel between catalogs, if it may not. */
export function faultOfPath(path: string): string | undefined {
  const parts = path.split('/');
  if (parts.some((part) => part === '' || part === '.' || part === '..')) return 'is no plain path inside the catalog';
  if (parts.some((part) => part.startsWith('.'))) return 'is hidden, as .git, .github and .env are';
  if (parts.some((part) => UNPORTABLE.test(part))) return 'is no name on every system';
  return OWNED_FOLDER.test(path) || OWNED_FILE.test(path) ? "belongs to the catalog's own tooling" : undefined;
}
