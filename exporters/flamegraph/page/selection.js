// Sums over the samples of some threads and times.

import {N_NODES, RUNNING, functions, isComparison, isRepeat, nodeFunctions, nodeParents} from './profile.js';
import {formatAmount, formatChange} from './measure.js';
import {formatShare} from './util.js';

/**
 * @typedef {{thread: import('./profile.js').Thread, from: number, to: number}} Span
 * @typedef {{before: number, after: number}} Time Outside a comparison all time is "after".
 * @typedef {{before: Float64Array, after: Float64Array}} Sums The self time of each node.
 * @typedef {{func: number, self: number, total: number}} FunctionRow
 */

/**
 * The part of sample I's duration that lies between FROM and TO.
 * @param {number[]} samples @param {number} i @param {number} from @param {number} to
 */
function measureInside(samples, i, from, to) {
  return Math.max(0, Math.min(samples[i], to) - Math.max(samples[i] - samples[i + 1], from));
}

/**
 * The first index below LENGTH that passes TEST, which all after it pass too.
 * @param {number} length @param {(index: number) => boolean} test
 */
function bisect(length, test) {
  let low = 0;
  for (let high = length; low < high;) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * A sample counts for its part of a span. Ticks are whole intervals, so they can overlap a little: they give way
 * where a thread would hold more time than has passed.
 * @param {Span[]} spans @param {boolean} withWaits @returns {Sums}
 */
export function sumSamples(spans, withWaits) {
  const sums = {before: new Float64Array(N_NODES), after: new Float64Array(N_NODES)};
  for (const {thread: {samples, earliest, weight, name, isBefore}, from, to} of spans) {
    const self = isBefore ? sums.before : sums.after;
    const first = 3 * bisect(earliest.length, i => samples[3 * i] > from);
    const end = 3 * bisect(earliest.length, i => earliest[i] >= to);
    let excess = name === '[other threads]' ? -Infinity : from - to;
    for (let i = first; i < end; i += 3) excess += measureInside(samples, i, from, to);
    for (let i = first; i < end; i += 3) {
      let inside = measureInside(samples, i, from, to);
      if (excess > 0 && i > 0) {
        const cut = Math.min(excess, measureInside(samples, i, from, Math.min(to, samples[i - 3])));
        excess -= cut;
        inside -= cut;
      }
      if (withWaits || (samples[i + 2] & 3) === RUNNING) self[samples[i + 2] >>> 2] += inside * weight;
    }
  }
  return sums;
}

/**
 * Each node's time with that of all below it.
 * @param {Float64Array} self @param {number[]} parents
 */
export function addUp(self, parents) {
  const total = self.slice();
  for (let node = parents.length - 1; node >= 0; node--) if (parents[node] >= 0) total[parents[node]] += total[node];
  return total;
}

/**
 * Each function's self and total time; in a comparison, their changes. Recursion counts once.
 * @param {Sums} sums @param {(node: number) => boolean} isListed
 */
export function sumByFunction(sums, isListed) {
  const before = addUp(sums.before, nodeParents), after = addUp(sums.after, nodeParents);
  const rows = functions.map((_, func) => ({func, self: 0, total: 0}));
  const isUsed = new Uint8Array(functions.length);
  for (let node = 0; node < N_NODES; node++) {
    if (before[node] + after[node] === 0) continue;
    const row = rows[nodeFunctions[node]];
    row.self += sums.after[node] - sums.before[node];
    if (!isRepeat[node]) row.total += after[node] - before[node];
    isUsed[row.func] ||= Number(isListed(node));
  }
  return rows.filter(row => isUsed[row.func]);
}

/**
 * The time of the stacks that have any function whose entry in MATCHED is set.
 * @param {Sums} sums @param {boolean[]} matched @returns {Time}
 */
export function sumMatches(sums, matched) {
  const isInside = new Uint8Array(N_NODES);
  const time = {before: 0, after: 0};
  for (let node = 0; node < N_NODES; node++) {
    if (!matched[nodeFunctions[node]] && !(nodeParents[node] >= 0 && isInside[nodeParents[node]])) continue;
    isInside[node] = 1;
    time.before += sums.before[node];
    time.after += sums.after[node];
  }
  return time;
}

/** @param {Time} time @param {Time} whole */
export function describeTime({before, after}, whole) {
  if (!isComparison) return `${formatAmount(after)} (${formatShare(after, whole.after)})`;
  const change = [formatChange(after - before)];
  if (before > 0) change.push(`${after < before ? '−' : '+'}${formatShare(Math.abs(after - before), before)}`);
  else if (after > 0) change.push('new');
  return `${formatAmount(before)} → ${formatAmount(after)} (${change.join(', ')})`;
}
