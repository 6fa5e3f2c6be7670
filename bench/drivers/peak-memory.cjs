// Preloaded into each measured process. It writes the peak resident size, in KiB, to descriptor 3. A server that was
// forked tells its parent that size, and the processor time of all its threads, whenever it is asked.
const { readFileSync, writeSync } = require('node:fs');

function peak() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  // On Linux maxRSS starts from that of the parent process.
  return /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1];
}

// Workers inherit the preload, and their memory is in the process's figure already.
if (require('node:worker_threads').isMainThread) {
  if (process.send) {
    process.on('message', () => process.send({ ...process.cpuUsage(), peak: Number(peak()) }));
    process.channel.unref();
  } else process.on('exit', () => writeSync(3, String(peak())));
}
