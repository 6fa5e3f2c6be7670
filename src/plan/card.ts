/**
 * A skill's card is lowered to groups with these ids, which no author can write. `SKILL_ATTEMPT_ID` carries the retry and the
 * timeout, and its `finally` is the rollback. It holds `SKILL_STEPS_ID`, the skill's own steps, and then `SKILL_ENSURES_ID`.
 */
export const SKILL_ATTEMPT_ID = 'skill.attempt';
export const SKILL_STEPS_ID = 'skill.steps';
export const SKILL_ENSURES_ID = 'skill.ensures';
