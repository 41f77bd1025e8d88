// The profile as the exporter wrote it, and indices into it. Times are microseconds.

import {byId} from './util.js';

/**
 * @typedef {{name: string, kind: string, library: string, role?: string, file?: string, line?: number}} Func
 * @typedef {{name: string, label: string, commandLine: ?string, side: ?string, runs: ?string, ending: string,
 *   status?: number, signal?: number, overhead: number}} Process
 * @typedef {{name: string, label: string, process: number, unsampled: ?string, samples: number[], markers: number[],
 *   markerNames: string[], isBefore: boolean, weight: number, cpu: number, earliest: Float64Array}} Thread
 *   A sample is three numbers: its end, its duration, and its node times 4 plus its state. So is a marker: its name,
 *   start and length. EARLIEST has, for each sample, the earliest start of it and all after it.
 * @typedef {{name: string, place: string, func: number, skipped: number, time: number}} StackLine
 * @typedef {{kind: string, text: string, time?: number, spread?: ?string, lines?: StackLine[]}} Paragraph
 * @typedef {{text: string, cause: string, signature: string, paragraphs: Paragraph[]}} Group
 * @typedef {{kind: string, group: number, thread: number, text: string, phase: ?string, start: number, end: number,
 *   paragraphs?: Paragraph[]}} Mark A stall or a late frame.
 * @typedef {{name: string, process: number, unit: string, readings: number[][]}} Series
 * @typedef {{process: number, start: number, end: number, live: number[], allocated: number[], objects: number[]}} Heap
 *   An amount is two numbers: a node, and its bytes or objects.
 * @typedef {{measure: string, text: string, pattern: string, heap: number, share: number, ages: number[],
 *   lines: StackLine[], amounts: number[]}} Site The live bytes of a line of code, or the objects of a type.
 * @typedef {{text: string, warning?: string, loss?: string}} Note
 */

/**
 * @type {{title: string, time: string, date: number, interval: number, start: number, end: number, functions: Func[],
 *   nodeParents: number[], nodeFunctions: number[], nodeLines: number[], verdict: string[], groups: Group[],
 *   marks: Mark[], processes: Process[], threads: Thread[], history: Series[], notes: Note[], firstFinding: string,
 *   heaps: Heap[], heapText: ?string, sites: Site[]}}
 */
export const profile = JSON.parse(byId('profile').textContent);
byId('profile').remove();

export const {functions, nodeParents, nodeFunctions, nodeLines, threads, processes, groups, marks, heaps, sites} = profile;
export const N_NODES = nodeParents.length;
export const isComparison = processes.some(process => process.side);
export const RUNNING = 0;
export const STATES = ['running', 'runnable', 'blocked', 'idle'];

marks.sort((a, b) => a.start - b.start);

for (const thread of threads) {
  const {samples, markers} = thread;
  const {side, runs} = processes[thread.process];
  const earliest = new Float64Array(samples.length / 3);
  Object.assign(thread, {isBefore: side === 'before', weight: 1 / (Number(runs) > 0 ? Number(runs) : 1), cpu: 0, earliest});
  for (let i = 0; i < samples.length; i += 3) {
    if (i > 0) samples[i] += samples[i - 3];
    if ((samples[i + 2] & 3) === RUNNING) thread.cpu += samples[i + 1];
  }
  for (let i = earliest.length - 1, least = Infinity; i >= 0; i--) {
    earliest[i] = least = Math.min(least, samples[3 * i] - samples[3 * i + 1]);
  }
  for (let i = 4; i < markers.length; i += 3) markers[i] += markers[i - 3];
}

/**
 * Each node's children, as linked lists. The roots hang from the index after the last node.
 * @param {number[]} parents
 */
export function linkChildren(parents) {
  const first = new Int32Array(parents.length + 1).fill(-1);
  const next = new Int32Array(parents.length);
  parents.forEach((parent, node) => {
    const owner = parent < 0 ? parents.length : parent;
    next[node] = first[owner];
    first[owner] = node;
  });
  return {first, next};
}

function findRepeats() {
  const {first, next} = linkChildren(nodeParents);
  const repeats = new Uint8Array(N_NODES);
  const nOpen = new Uint32Array(functions.length);
  for (const pending = [N_NODES]; pending.length > 0;) {
    const node = pending.pop();
    if (node < 0) {
      nOpen[~node]--;
      continue;
    }
    if (node < N_NODES) {
      repeats[node] = Number(nOpen[nodeFunctions[node]]++ > 0);
      pending.push(~nodeFunctions[node]);
    }
    for (let child = first[node]; child >= 0; child = next[child]) pending.push(child);
  }
  return repeats;
}

/** For each node, whether its function is also among its callers. */
export const isRepeat = findRepeats();

/** @param {number} func */
export const isMachinery = func => functions[func].role === 'machinery';
