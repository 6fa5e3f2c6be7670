// Preloaded into a server, to tell its parent on request what all its threads have used.
if (require('node:worker_threads').isMainThread && process.send) {
  process.on('message', () => process.send(process.resourceUsage()));
  process.channel.unref();
}
