// The tree of calls that the graph shows, whole or folded.

import {N_NODES, functions, isMachinery, isRepeat, linkChildren, nodeFunctions, nodeParents} from './profile.js';

/**
 * Its "calls" merge the profile's nodes that differ only in lines. Folding leaves out machinery, and a function that
 * is already on the stack, except where the time is their own. So self times stay true, and so do the totals of the
 * functions that are not machinery.
 */
export class CallTree {
  /** @type {number[]} */
  parents = [];
  /** @type {number[]} */
  funcs = [];
  /** For each node, the call that has its self time. */
  callOf = new Int32Array(N_NODES);
  /** For each node, the call that its callees hang from, or -1. */
  callAbove = new Int32Array(N_NODES);

  /** @param {boolean} isFolded */
  constructor(isFolded) {
    /** @type {Map<number, number>} */
    const known = new Map();
    for (let node = 0; node < N_NODES; node++) {
      const func = nodeFunctions[node], parent = nodeParents[node] < 0 ? -1 : this.callAbove[nodeParents[node]];
      const key = (parent + 1) * functions.length + func;
      let call = isFolded && parent >= 0 && this.funcs[parent] === func ? parent : known.get(key);
      if (call === undefined) {
        known.set(key, call = this.parents.length);
        this.parents.push(parent);
        this.funcs.push(func);
      }
      this.callOf[node] = call;
      this.callAbove[node] = isFolded && (isRepeat[node] || isMachinery(func)) ? parent : call;
    }
    this.links = linkChildren(this.parents);
  }

  /**
   * Turns times by node into times by call.
   * @param {Float64Array} byNode
   */
  gather(byNode) {
    const byCall = new Float64Array(this.parents.length);
    for (let node = 0; node < N_NODES; node++) byCall[this.callOf[node]] += byNode[node];
    return byCall;
  }
}

/** @type {CallTree[]} */
const trees = [];

/** @param {boolean} isFolded */
export const getTree = isFolded => trees[Number(isFolded)] ??= new CallTree(isFolded);
