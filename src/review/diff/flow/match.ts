// Pairs each node of the old flow with its counterpart in the new flow.
import { groupBy } from '../../../plan/collections.ts';
import { conditionsOf, enclosingRegions, type Flow, type FlowNode, type FlowSite, isAction, isOffer } from './node.ts';
import { hashText } from './term.ts';

type Key = (node: FlowNode) => unknown;

const idOf: Key = ({ site }) => site.step.id;
const targetOf: Key = ({ key }) => key;
const settingsHashOf: Key = ({ settings }) =>
  [...settings].reduce((sum, [label, { value }]) => (sum + hashText(label, value.hash)) | 0, 0);
const conditionsHashOf: Key = (node) => conditionsOf(node).reduce((sum, { hash }) => (sum + hash) | 0, 0);
const pathOf: Key = (node) => {
  const ids: string[] = [];
  for (let site: FlowSite | undefined = node.site; site; site = site.parent) ids.push(site.step.id);
  return ids.join('/');
};

/** The sets of keys that two nodes must share to be paired, from the most certain match to the least. */
const MATCH_KEYS: Key[][] = [
  [targetOf, pathOf, settingsHashOf, conditionsHashOf],
  [targetOf, pathOf, settingsHashOf],
  [targetOf, pathOf],
  [targetOf, idOf, settingsHashOf, conditionsHashOf],
  [targetOf, settingsHashOf, conditionsHashOf],
  [targetOf, settingsHashOf],
  [targetOf, idOf],
  [targetOf],
  [idOf],
];

/**
 * Returns a map from each paired node to its counterpart, in both directions. A wrong pair can only cause an extra
 * difference, and never hides one.
 */
export function matchNodes(oldFlow: Flow, newFlow: Flow): Map<FlowNode, FlowNode> {
  const partners = new Map<FlowNode, FlowNode>();
  const isUnpaired = (node: FlowNode): boolean => !partners.has(node);
  const pair = (node: FlowNode | undefined, other: FlowNode | undefined): void => {
    if (node && other && isUnpaired(node) && isUnpaired(other)) partners.set(node, other).set(other, node);
  };
  const pairBy = (oldNodes: FlowNode[], newNodes: FlowNode[], keys: Key[]): void => {
    const keyOf = (node: FlowNode): string => [node.kind, isOffer(node), ...keys.map((key) => key(node))].join(' ');
    const candidates = groupBy(oldNodes.filter(isUnpaired).reverse(), keyOf);
    if (candidates.size > 0)
      for (const node of newNodes.filter(isUnpaired)) pair(candidates.get(keyOf(node))?.pop(), node);
  };
  const pairAll = (isWanted: (node: FlowNode) => boolean): void => {
    const [oldNodes, newNodes] = [oldFlow.nodes.filter(isWanted), newFlow.nodes.filter(isWanted)];
    for (const keys of MATCH_KEYS) pairBy(oldNodes, newNodes, keys);
  };

  pairAll(isAction);
  // Regions are paired through the paired actions that they contain.
  const isRegion = (node: FlowNode): boolean => !isAction(node) && node.kind !== 'if' && !node.isRedundant;
  for (const keys of [[idOf], [settingsHashOf], []]) {
    for (const action of oldFlow.nodes.filter(isAction)) {
      const partner = partners.get(action);
      if (partner && action.parent)
        pairBy(enclosingRegions(action).filter(isRegion), enclosingRegions(partner).filter(isRegion), keys);
    }
  }
  pairAll(isRegion);
  return partners;
}
