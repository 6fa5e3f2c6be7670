// Finds the nodes that two versions of a flow run in another order, where that order matters.
import { groupBy } from '../../../plan/collections.ts';
import { actionsIn, enclosingRegions, type Flow, type FlowNode, isAction, isOffer, isPassive } from '../flow/node.ts';
import type { Relevance } from '../flow/relevance.ts';

/** A node in both flows. Lists of pairs are in the order of the new flow. */
type NodePair = [before: FlowNode, after: FlowNode];

interface Reordering {
  pair: NodePair;
  /** The phrase between the names of the two nodes in a message, such as "now comes after". */
  phrase: string;
  other: FlowNode;
}

/**
 * Finds the reorderings that matter. Writes must keep their order, and every other action must keep its place among the
 * writes. Then the same holds for actions that wait: they keep their order, and reads and checks keep their place among
 * them. The order of reads and checks matters only if their failure is caught.
 */
export function findReorderings(pairs: NodePair[], newFlow: Flow, relevance: Relevance): Reordering[] {
  const writesOrReturns = (node: FlowNode): boolean =>
    [node, ...actionsIn(node, newFlow.nodes)].some(
      ({ kind, capabilities }) => capabilities.writes || kind === 'return',
    );
  const isOrdered = (node: FlowNode): boolean => !isPassive(node) || relevance.isCaught(node);

  function* movesInBranch(branch: NodePair[]): Generator<Reordering> {
    let rest = branch;
    for (const isFixed of [writesOrReturns, isOrdered]) {
      const fixed = rest.filter(([, after]) => isFixed(after));
      const swapped = fixed.findIndex(
        ([before], index) => index > 0 && before.index < (fixed[index - 1]?.[0].index ?? 0),
      );
      if (swapped > 0) {
        yield {
          pair: fixed[swapped] as NodePair,
          phrase: 'now comes after',
          other: (fixed[swapped - 1] as NodePair)[1],
        };
        return;
      }
      const unfixed: NodePair[] = [];
      let fixedSeen = 0;
      for (const pair of rest) {
        if (fixed[fixedSeen] === pair) {
          fixedSeen++;
          continue;
        }
        unfixed.push(pair);
        const [before, after] = pair;
        const [previous, next] = [fixed[fixedSeen - 1], fixed[fixedSeen]];
        const isEarlier = next !== undefined && next[0].index < before.index;
        if (previous && previous[0].index > before.index)
          yield { pair, phrase: 'no longer comes before', other: previous[1] };
        else if (isEarlier && (after.kind === 'call' || !after.capabilities.guard || !relevance.canOnlyStopRun(after)))
          yield { pair, phrase: 'now comes before', other: next[1] };
      }
      rest = unfixed;
    }
  }

  const ordered = pairs.filter(
    ([, after]) => (isAction(after) && !isOffer(after) && after.kind !== 'reveal') || after.kind === 'parallel',
  );
  return [...groupBy(ordered, ([, after]) => branchOf(after)).values()].flatMap((branch) => [...movesInBranch(branch)]);
}

/**
 * For each `parallel`, finds two branches that now start in the opposite order, if one of them writes or has a failure
 * that is caught. Branches start in order, and one that fails at once keeps the later ones from starting.
 */
export function findSwappedBranches(pairs: NodePair[], relevance: Relevance): [first: FlowNode, second: FlowNode][] {
  const branches = pairs.filter(([, after]) => after.kind === 'branch');
  return [...groupBy(branches, ([, after]) => after.parent).values()].flatMap((siblings): [FlowNode, FlowNode][] => {
    // Among the branches so far, these are the one that started last in the base, and the last of those that write.
    let last: NodePair | undefined;
    let lastWriter: NodePair | undefined;
    for (const pair of siblings) {
      const [before, after] = pair;
      const writes = relevance.writeIn(after) !== undefined;
      const startedLaterInBase = writes || relevance.isCaught(after) ? last : lastWriter;
      if (
        startedLaterInBase &&
        startedLaterInBase[0].index > before.index &&
        startedLaterInBase[0].parent === before.parent
      )
        return [[startedLaterInBase[1], after]];
      if (!last || last[0].index < before.index) last = pair;
      if (writes && (!lastWriter || lastWriter[0].index < before.index)) lastWriter = pair;
    }
    return [];
  });
}

/** Returns the parallel branch or the state that contains a node. Nodes have an order only within the same one. */
function branchOf(node: FlowNode): FlowNode | undefined {
  return enclosingRegions(node).find(({ kind }) => kind === 'branch' || kind === 'state');
}
