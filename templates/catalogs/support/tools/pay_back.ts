import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import type { Handler } from '../tenon.d.ts';

const payBack: Handler<'pay_back'> = (refund) => {
  const file = `refunds/${encodeURIComponent(refund.order)}.json`;
  // Two conversations can ask for the same refund before finance has decided either.
  if (existsSync(file)) {
    throw Object.assign(new Error('The order is refunded already.'), { code: 'refunded', uncertain: false });
  }
  mkdirSync('refunds', { recursive: true });
  writeFileSync(file, JSON.stringify(refund));
};
export default payBack;
