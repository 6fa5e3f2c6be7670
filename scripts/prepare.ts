// To install from a git URL, npm runs `prepare` twice: after the clone's own install, and again as it packs the clone.
// Only the second run needs to build. The first is the one that has this variable set and was started in the clone.
const isFirstOfTwo = process.env._PACOTE_NO_PREPARE_ !== undefined && process.env.INIT_CWD === process.cwd();

if (!isFirstOfTwo) await import('./build.ts');

export {};
