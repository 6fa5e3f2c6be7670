import { existsSync } from 'node:fs';
import type { Handler } from '../tenon.d.ts';
import orders from './orders.json';

const listOrders: Handler<'list_orders'> = ({ customer }) =>
  orders
    .filter((order) => order.customer === customer)
    .map(({ id, item, euros, status }) => {
      return { id, item, euros, status: existsSync(`refunds/${id}.json`) ? 'refunded' : status };
    });
export default listOrders;
