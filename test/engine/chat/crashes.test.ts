import { expect, test } from 'vitest';
import { killChats } from '../../../bench/suites/chat-crashes.ts';
import { folder } from '../../support/command.ts';

test('kills in mid-reply lose and double no message, and leave the state and the history right', async () => {
  const { seen, faults } = await killChats(folder(), 4);
  expect(Object.entries(faults).filter(([, count]) => count > 0)).toEqual([]);
  expect(Object.entries(seen).filter(([, count]) => count === 0)).toEqual([]);
});
