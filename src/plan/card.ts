/**
 * A skill's card is lowered to groups with these ids, which no author can write. `ATTEMPT` carries the retry and the
 * timeout, and its `finally` is the rollback. It holds `WORK`, the skill's own steps, and then `ENSURES`.
 */
export const ATTEMPT = 'skill.attempt';
export const WORK = 'skill.steps';
export const ENSURES = 'skill.ensures';
