import { groupBy } from '../../../plan/collections.ts';
import { conditionsOf, enclosingRegions, type Flow, type FlowNode, type FlowSite, isAction, isOffer } from './node.ts';
import { hashText } from './term.ts';

type Key = (node: FlowNode) => unknown;

const idOf: Key = ({ site }) => site.step.id;
const targetOf: Key = ({ key }) => key;
const settingsOf: Key = ({ settings }) =>
  [...settings].reduce((sum, [label, { value }]) => (sum + hashText(label, value.hash)) | 0, 0);
const whenOf: Key = (node) => conditionsOf(node).reduce((sum, { hash }) => (sum + hash) | 0, 0);
const pathOf: Key = (node) => {
  const ids: string[] = [];
  for (let site: FlowSite | undefined = node.site; site; site = site.parent) ids.push(site.step.id);
  return ids.join('/');
};

/** What two nodes share to be paired, from the surest to the least sure. */
const LIKENESSES: Key[][] = [
  [targetOf, pathOf, settingsOf, whenOf],
  [targetOf, pathOf, settingsOf],
  [targetOf, pathOf],
  [targetOf, idOf, settingsOf, whenOf],
  [targetOf, settingsOf, whenOf],
  [targetOf, settingsOf],
  [targetOf, idOf],
  [targetOf],
  [idOf],
];

/** Pairs the nodes of two versions of a flow, both ways. A poor pairing shows as a difference, and hides none. */
export function matchNodes(old: Flow, now: Flow): Map<FlowNode, FlowNode> {
  const partners = new Map<FlowNode, FlowNode>();
  const isFree = (node: FlowNode): boolean => !partners.has(node);
  const pair = (one: FlowNode | undefined, other: FlowNode | undefined): void => {
    if (one && other && isFree(one) && isFree(other)) partners.set(one, other).set(other, one);
  };
  const pairBy = (olds: FlowNode[], nows: FlowNode[], keys: Key[]): void => {
    const textOf = (node: FlowNode): string => [node.kind, isOffer(node), ...keys.map((key) => key(node))].join(' ');
    const waiting = groupBy(olds.filter(isFree).reverse(), textOf);
    if (waiting.size > 0) for (const node of nows.filter(isFree)) pair(waiting.get(textOf(node))?.pop(), node);
  };
  const pairAll = (isWanted: (node: FlowNode) => boolean): void => {
    const [olds, nows] = [old.nodes.filter(isWanted), now.nodes.filter(isWanted)];
    for (const keys of LIKENESSES) pairBy(olds, nows, keys);
  };

  pairAll(isAction);
  // A region is known by the actions that it holds.
  const isRegion = (node: FlowNode): boolean => !isAction(node) && node.kind !== 'if' && !node.isVoid;
  for (const keys of [[idOf], [settingsOf], []]) {
    for (const action of old.nodes.filter(isAction)) {
      const partner = partners.get(action);
      if (partner && action.parent)
        pairBy(enclosingRegions(action).filter(isRegion), enclosingRegions(partner).filter(isRegion), keys);
    }
  }
  pairAll(isRegion);
  return partners;
}
