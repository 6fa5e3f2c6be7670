// Finds the nodes that two versions of a flow run in another order, where that order matters.
import { groupBy } from '../../../plan/collections.ts';
import { actionsIn, enclosingRegions, type Flow, type FlowNode, isAction, isOffer, isPassive } from '../flow/node.ts';
import type { Relevance } from '../flow/relevance.ts';

/** Lists of these are in the order of the new version. */
type Pair = [before: FlowNode, after: FlowNode];

interface Move {
  pair: Pair;
  /** Stands between the names of the node and of `other`. */
  words: string;
  other: FlowNode;
}

/**
 * Writes keep their order, and all else keeps its place among them. So do waits among themselves, and reads and
 * checks among the waits. Reads and checks have an order of their own only where a failure is caught.
 */
export function findReorderings(pairs: Pair[], now: Flow, relevance: Relevance): Move[] {
  const acts = (node: FlowNode): boolean =>
    [node, ...actionsIn(node, now.nodes)].some(({ kind, powers }) => powers.writes || kind === 'return');
  const isOrdered = (node: FlowNode): boolean => !isPassive(node) || relevance.isCaught(node);

  function* movesInBranch(branch: Pair[]): Generator<Move> {
    let rest = branch;
    for (const isFixed of [acts, isOrdered]) {
      const fixed = rest.filter(([, after]) => isFixed(after));
      const swapped = fixed.findIndex(([before], at) => at > 0 && before.index < (fixed[at - 1]?.[0].index ?? 0));
      if (swapped > 0) {
        yield { pair: fixed[swapped] as Pair, words: 'now comes after', other: (fixed[swapped - 1] as Pair)[1] };
        return;
      }
      const loose: Pair[] = [];
      let passed = 0;
      for (const pair of rest) {
        if (fixed[passed] === pair) {
          passed++;
          continue;
        }
        loose.push(pair);
        const [before, after] = pair;
        const [previous, next] = [fixed[passed - 1], fixed[passed]];
        const isEarlier = next !== undefined && next[0].index < before.index;
        if (previous && previous[0].index > before.index)
          yield { pair, words: 'no longer comes before', other: previous[1] };
        else if (isEarlier && (after.kind === 'call' || !after.powers.guard || !relevance.onlyStops(after)))
          yield { pair, words: 'now comes before', other: next[1] };
      }
      rest = loose;
    }
  }

  const ordered = pairs.filter(
    ([, after]) => (isAction(after) && !isOffer(after) && after.kind !== 'reveal') || after.kind === 'parallel',
  );
  return [...groupBy(ordered, ([, after]) => branchOf(after)).values()].flatMap((branch) => [...movesInBranch(branch)]);
}

/**
 * For each `parallel`, two lanes that now start the other way round, if one of them writes or a failure is caught.
 * Lanes start in order, and one that fails at once keeps those after it from starting.
 */
export function findSwappedBranches(pairs: Pair[], relevance: Relevance): [first: FlowNode, second: FlowNode][] {
  const lanes = pairs.filter(([, after]) => after.kind === 'lane');
  return [...groupBy(lanes, ([, after]) => after.parent).values()].flatMap((siblings): [FlowNode, FlowNode][] => {
    // Of the lanes so far, the one that started last in the base, and the last of those that write.
    let last: Pair | undefined;
    let lastWriter: Pair | undefined;
    for (const pair of siblings) {
      const [before, after] = pair;
      const writes = relevance.writeIn(after) !== undefined;
      const passing = writes || relevance.isCaught(after) ? last : lastWriter;
      if (passing && passing[0].index > before.index && passing[0].parent === before.parent)
        return [[passing[1], after]];
      if (!last || last[0].index < before.index) last = pair;
      if (writes && (!lastWriter || lastWriter[0].index < before.index)) lastWriter = pair;
    }
    return [];
  });
}

/** The lane or the state that a node is in. Only within one do nodes have an order. */
function branchOf(node: FlowNode): FlowNode | undefined {
  return enclosingRegions(node).find(({ kind }) => kind === 'lane' || kind === 'state');
}
