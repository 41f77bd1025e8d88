// The graph's boxes. A box's children are worked out when it is first wide enough to draw, since a whole inverted
// tree can be far larger than the profile.

import {N_NODES, functions, nodeFunctions, nodeLines, nodeParents} from './profile.js';
import {addUp} from './selection.js';
import {formatCount} from './util.js';

/**
 * @typedef {object} Box
 * @property {number} func Its function; -1 at the root; below that, which of its siblings it merges.
 * @property {number} before
 * @property {number} after
 * @property {number} [depth]
 * @property {Box} [parent]
 * @property {Box[]} [children]
 * @property {Box[]} [merged] The narrow boxes that it stands for.
 * @property {number} [call] Top down, its place in the tree.
 * @property {number[]} [pairs] Inverted, pairs of a leaf and the call that the walk up from it has reached.
 */

// Lets one number in a path say where merged boxes begin, and how many they are.
const MOST_CHILDREN = 1e7;

/** @param {Box} box @returns {Box[]} The boxes from the one under the root down to BOX. */
export function listBoxesTo(box) {
  const path = [];
  for (; box.parent; box = box.parent) path.push(box);
  return path.reverse();
}

export class Boxes {
  #widths;
  #within;
  #self;
  #total;

  /**
   * @param {import('./tree.js').CallTree} tree @param {import('./selection.js').Sums} sums @param {string} widths
   * @param {{name: string, calls: Uint8Array}} [within] Makes the graph an inverted one, of these calls.
   */
  constructor(tree, sums, widths, within) {
    this.tree = tree;
    this.sums = sums;
    this.isInverted = Boolean(within);
    this.#widths = widths;
    this.#within = within;
    this.#self = {before: tree.gather(sums.before), after: tree.gather(sums.after)};
    this.#total = {before: addUp(this.#self.before, tree.parents), after: addUp(this.#self.after, tree.parents)};
    const [before, after] = [sums.before, sums.after].map(times => times.reduce((sum, time) => sum + time, 0));
    /** @type {Box} */
    this.root = {func: -1, depth: 0, call: tree.parents.length, before, after};
  }

  /** @param {Box} box */
  size(box) {
    return (this.#widths === 'after' ? 0 : box.before) + (this.#widths === 'before' ? 0 : box.after);
  }

  /** @param {Box} box */
  name(box) {
    if (box.merged) return formatCount(box.merged.length, 'narrow box', 'narrow boxes');
    return box.func < 0 ? this.#within?.name ?? 'All' : functions[box.func].name;
  }

  /** @param {Box} box @returns {Box[]} Widest first. */
  children(box) {
    return box.children ??= (box.merged ?? (this.isInverted ? this.#callers(box) : this.#callees(box)))
      .filter(child => this.size(child) > 0)
      .map(child => /** @type {Box} */ ({...child, parent: box, depth: box.depth + 1, children: undefined}))
      .sort((a, b) => this.size(b) - this.size(a) || a.func - b.func);
  }

  /** @param {Box} parent @param {number} first @param {number} count @returns {Box} One box for several children. */
  merge(parent, first, count) {
    const rest = {func: -2 - first - count * MOST_CHILDREN, parent, depth: parent.depth + 1, before: 0, after: 0,
      merged: this.children(parent).slice(first, first + count)};
    for (const child of rest.merged) {
      rest.before += child.before;
      rest.after += child.after;
    }
    return rest;
  }

  /** @param {number[]} path @returns {Box} The box that as much of PATH as exists leads to. */
  follow(path) {
    let box = this.root;
    for (const func of path) {
      const child = func < -1
        ? this.merge(box, (-2 - func) % MOST_CHILDREN, Math.floor((-2 - func) / MOST_CHILDREN))
        : this.children(box).find(each => each.func === func);
      if (!child || this.size(child) === 0) break;
      box = child;
    }
    return box;
  }

  /** @param {Box} box @returns {import('./selection.js').Time} */
  selfTime({call}) {
    return {before: this.#self.before[call], after: this.#self.after[call]};
  }

  /** @param {Box} box @returns {Uint8Array} For each call, whether its self time is part of BOX. */
  findCalls(box) {
    const {parents} = this.tree;
    const calls = new Uint8Array(parents.length);
    if (box === this.root) return calls.fill(1);
    for (const boxes = [box]; boxes.length > 0;) {
      const {merged, pairs, call} = boxes.pop();
      if (merged) merged.forEach(each => boxes.push(each));
      else if (pairs) for (let i = 0; i < pairs.length; i += 2) calls[pairs[i]] = 1;
      else calls[call] = 1;
    }
    if (!this.isInverted) parents.forEach((parent, call) => calls[call] ||= parent < 0 ? 0 : calls[parent]);
    return calls;
  }

  /** @param {Uint8Array} calls @returns {import('./selection.js').Sums} The sums of only those calls. */
  keep(calls) {
    const [before, after] = [this.sums.before, this.sums.after]
      .map(times => times.map((time, node) => time * calls[this.tree.callOf[node]]));
    return {before, after};
  }

  /** @param {Box} box @returns {number} The line of its function with most of its time, or 0 if that is unknown. */
  findLine(box) {
    if (box.func < 0 || this.isInverted || !functions[box.func].file) return 0;
    /** @type {Map<number, number>} */
    const times = new Map();
    const lines = new Int32Array(N_NODES);
    const calls = this.findCalls(box);
    for (let node = 0; node < N_NODES; node++) {
      const line = lines[node] = nodeFunctions[node] === box.func ? nodeLines[node] : lines[nodeParents[node]] ?? 0;
      if (calls[this.tree.callOf[node]]) times.set(line, (times.get(line) ?? 0) + this.sums.after[node]);
    }
    return [...times].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
  }

  /** @param {boolean[]} matched @returns {number[][]} Top down, the paths to the outermost matches, widest first. */
  findMatches(matched) {
    /** @type {Box[]} */
    const found = [];
    for (const pending = [this.root]; pending.length > 0;) {
      for (const child of this.children(pending.pop())) (matched[child.func] ? found : pending).push(child);
    }
    return found.sort((a, b) => this.size(b) - this.size(a))
      .map(box => listBoxesTo(box).map(each => each.func));
  }

  /** @param {Box} box @returns {Box[]} */
  #callees(box) {
    const {links: {first, next}, funcs} = this.tree;
    const callees = [];
    for (let call = first[box.call]; call >= 0; call = next[call]) {
      callees.push({func: funcs[call], call, before: this.#total.before[call], after: this.#total.after[call]});
    }
    return callees;
  }

  /** @param {Box} box @returns {Box[]} */
  #callers(box) {
    const {parents, funcs} = this.tree;
    const {before, after} = this.#self;
    /** @type {Map<number, Box>} */
    const callers = new Map();
    /** @param {number} leaf @param {number} call */
    const add = (leaf, call) => {
      const func = funcs[call];
      if (!callers.has(func)) callers.set(func, {func, pairs: [], before: 0, after: 0});
      const caller = callers.get(func);
      caller.pairs.push(leaf, call);
      caller.before += before[leaf];
      caller.after += after[leaf];
    };
    if (box === this.root) {
      for (let leaf = 0; leaf < parents.length; leaf++) if (before[leaf] + after[leaf] > 0) add(leaf, leaf);
    } else {
      for (let i = 0; i < box.pairs.length; i += 2) {
        const parent = parents[box.pairs[i + 1]];
        if (this.#within.calls[parent]) add(box.pairs[i], parent);
      }
    }
    return [...callers.values()];
  }
}
