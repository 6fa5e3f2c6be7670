// Generated histories of deploys, promotions and withdrawals, from every source.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_ROLLOUT } from '../../../../src/plan/settings.ts';
import { decideDeployment, deploymentAfterRollout } from '../../../../src/runtime/core/rollout/decision.ts';

const rarely = fc.constantFrom(false, false, false, true);
const deploys = fc.record({
  release: fc.constantFrom('a', 'b', 'c', 'plain'),
  commit: fc.constantFrom('1', '2'),
  skipsRollout: rarely,
  options: fc.oneof(
    fc.record({ via: fc.constantFrom('deploy', 'serve', 'follow', 'worker') }),
    fc.constantFrom({ via: 'deploy', now: true }, { via: 'deploy', share: 10 }, { via: 'deploy', share: 20 }),
  ),
});
const endings = fc.constantFrom({ isPromoted: true }, { isPromoted: false, reason: 'Worse.' });

test('no release skips its rollout or comes back unasked, and a deploy made twice counts once', () => {
  const seen = new Set();
  fc.assert(
    fc.property(fc.array(fc.oneof(deploys, deploys, endings), { minLength: 5, maxLength: 25 }), (actions) => {
      const history = [];
      const add = (entry) => history.unshift({ ...entry, number: history.length + 1 });
      for (const action of actions) {
        if (!action.release) {
          if (history[0]?.rollout?.status === 'candidate') add(deploymentAfterRollout(history[0], action, 'ada'));
          continue;
        }
        const { options, ...build } = action;
        const settings = build.release === 'plain' ? {} : { rollout: DEFAULT_ROLLOUT };
        const decide = () => decideDeployment(history, build, settings, { actor: 'ada', ...options });
        const own = history.filter(({ release }) => release === build.release);
        const isAskedNow = options.now || (build.skipsRollout && !options.share);
        const { changed, deployment } = decide();
        seen.add(`${changed} ${deployment.rollout?.status}`);
        expect(deployment.release).toBe(build.release);
        if (own[0]?.rollout?.status === 'withdrawn') expect(changed).toBe(options.via === 'deploy' || isAskedNow);
        if (history.length > 0 && settings.rollout && own.every(({ rollout }) => rollout))
          expect(deployment.rollout === undefined).toBe(isAskedNow);
        if (changed) add(deployment);
        expect(decide().changed).toBe(false);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
  expect(seen.size).toBe(5);
});
