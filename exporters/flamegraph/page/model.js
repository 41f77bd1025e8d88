// The profile, and the sums over a selection of it. Times are microseconds.

const profile = JSON.parse(byId('profile').textContent);
byId('profile').remove();

const {functions, nodeParents, nodeFunctions, threads, processes} = profile;
const isComparison = processes.some(process => process.side);
const RUNNING = 0;
const STATES = ['running', 'runnable', 'blocked', 'idle'];

for (const thread of threads) {
  const {samples} = thread;
  const {side, runs} = processes[thread.process];
  Object.assign(thread, {isBefore: side === 'before', weight: 1 / (runs > 0 ? runs : 1), cpu: 0});
  for (let i = 0; i < samples.length; i += 3) {
    if (i > 0) samples[i] += samples[i - 3];
    if ((samples[i + 2] & 3) === RUNNING) thread.cpu += samples[i + 1];
  }
}

const markers = threads
  .flatMap(thread => thread.markers.map(marker => ({...marker, thread})))
  .sort((a, b) => a.start - b.start);

// Each node's children, as linked lists. The roots hang from the index after the last node.
const TOP = nodeParents.length;
const firstChildren = new Int32Array(TOP + 1).fill(-1);
const nextSiblings = new Int32Array(TOP);
nodeParents.forEach((parent, node) => {
  const owner = parent < 0 ? TOP : parent;
  nextSiblings[node] = firstChildren[owner];
  firstChildren[owner] = node;
});

// The part of sample I's duration that lies between FROM and TO.
function measureInside(samples, i, from, to) {
  return Math.max(0, Math.min(samples[i], to) - Math.max(samples[i] - samples[i + 1], from));
}

// A sample counts for its part of RANGE. Ticks are whole intervals, so they can overlap a little: they give way
// where a thread would hold more time than has passed.
function sumSamples(chosenThreads, range, withWaits) {
  const self = new Float64Array(TOP + 1);
  const [from, to] = range ?? [-Infinity, Infinity];
  for (const {samples, weight, name} of chosenThreads) {
    let excess = name === '[other threads]' ? -Infinity : from - to;
    for (let i = 0; i < samples.length; i += 3) excess += measureInside(samples, i, from, to);
    for (let i = 0; i < samples.length; i += 3) {
      let inside = measureInside(samples, i, from, to);
      if (excess > 0 && i > 0) {
        const cut = Math.min(excess, measureInside(samples, i, from, Math.min(to, samples[i - 3])));
        excess -= cut;
        inside -= cut;
      }
      if (!withWaits && (samples[i + 2] & 3) !== RUNNING) continue;
      if (inside > 0) self[samples[i + 2] >>> 2] += inside * weight;
    }
  }
  const total = self.slice();
  for (let node = TOP - 1; node >= 0; node--) total[nodeParents[node] < 0 ? TOP : nodeParents[node]] += total[node];
  return {self, total};
}

// The call tree of a selection. Outside a comparison all time is "after", and "before" is zero.
//
// The graph is made of boxes: {func, parent, depth, before, after}. A box's children are worked out when
// it is first wide enough to draw, since a whole inverted tree can be far larger than the profile.
class Selection {
  constructor(chosenThreads, range, withWaits) {
    this.before = sumSamples(chosenThreads.filter(thread => thread.isBefore), range, withWaits);
    this.after = sumSamples(chosenThreads.filter(thread => !thread.isBefore), range, withWaits);
  }

  root(isInverted) {
    return {func: -1, depth: 0, isInverted, node: TOP, before: this.before.total[TOP], after: this.after.total[TOP]};
  }

  children(box) {
    box.children ??= (box.isInverted ? this.#callers(box) : this.#callees(box))
      .map(child => Object.assign(child, {parent: box, depth: box.depth + 1, isInverted: box.isInverted}))
      .sort((a, b) => b.before + b.after - a.before - a.after || a.func - b.func);
    return box.children;
  }

  #callees(box) {
    const callees = [];
    for (let node = firstChildren[box.node]; node >= 0; node = nextSiblings[node]) {
      const before = this.before.total[node], after = this.after.total[node];
      if (before + after > 0) callees.push({func: nodeFunctions[node], node, before, after});
    }
    return callees;
  }

  // An inverted box has pairs of a leaf and the node that the walk up from it has reached.
  #callers(box) {
    const callers = new Map();
    const add = (leaf, node) => {
      const func = nodeFunctions[node];
      if (!callers.has(func)) callers.set(func, {func, pairs: [], before: 0, after: 0});
      const caller = callers.get(func);
      caller.pairs.push(leaf, node);
      caller.before += this.before.self[leaf];
      caller.after += this.after.self[leaf];
    };
    if (box.depth === 0) {
      for (let leaf = 0; leaf < TOP; leaf++) if (this.before.self[leaf] + this.after.self[leaf] > 0) add(leaf, leaf);
    } else {
      for (let i = 0; i < box.pairs.length; i += 2) {
        const parent = nodeParents[box.pairs[i + 1]];
        if (parent >= 0) add(box.pairs[i], parent);
      }
      box.pairs = null;
    }
    return [...callers.values()];
  }

  // Each function's self and total time; in a comparison, their changes. Recursion counts once.
  byFunction() {
    const rows = new Map();
    const nOpen = new Uint32Array(functions.length);
    const pending = [];
    const visitChildren = parent => {
      for (let node = firstChildren[parent]; node >= 0; node = nextSiblings[node]) {
        if (this.before.total[node] + this.after.total[node] > 0) pending.push(node);
      }
    };
    visitChildren(TOP);
    while (pending.length > 0) {
      const node = pending.pop();
      if (node < 0) {
        nOpen[~node]--;
        continue;
      }
      const func = nodeFunctions[node];
      if (!rows.has(func)) rows.set(func, {func, self: 0, total: 0});
      const row = rows.get(func);
      row.self += this.after.self[node] - this.before.self[node];
      if (nOpen[func]++ === 0) row.total += this.after.total[node] - this.before.total[node];
      pending.push(~func);
      visitChildren(node);
    }
    return [...rows.values()];
  }

  // The time of the stacks that have any function whose entry in MATCHED is set.
  timeIn(matched) {
    const isInside = new Uint8Array(TOP);
    const time = {before: 0, after: 0};
    for (let node = 0; node < TOP; node++) {
      isInside[node] = matched[nodeFunctions[node]] || (nodeParents[node] >= 0 && isInside[nodeParents[node]]);
      if (!isInside[node]) continue;
      time.before += this.before.self[node];
      time.after += this.after.self[node];
    }
    return time;
  }
}

function describeTime({before, after}, whole) {
  if (!isComparison) return `${formatTime(after)} (${formatShare(after, whole.after)})`;
  const change = [formatChange(after - before)];
  if (before > 0) change.push(`${after < before ? '−' : '+'}${formatShare(Math.abs(after - before), before)}`);
  else if (after > 0) change.push('new');
  return `${formatTime(before)} → ${formatTime(after)} (${change.join(', ')})`;
}
