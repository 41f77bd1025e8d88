// One function's own view: its callers, callees and lines, merged over all the places that call it.

import {N_NODES, functions, isMachinery, nodeFunctions, nodeLines, nodeParents} from './profile.js';
import {fillRows} from './table.js';
import {byId, showCaption} from './util.js';

const MOST_RELATIVES = 100;
const NOBODY = -1;

/**
 * Each of the three adds up to the function's total. Under recursion, the caller is that of the outermost call, and
 * the callee and the line are those of the innermost. NOBODY as a callee is the function itself.
 * @param {number} func @param {import('./selection.js').Sums} sums @param {boolean} isFolded
 */
function sumRelatives(func, sums, isFolded) {
  /** @type {Map<number, number>[]} */
  const [callers, callees, lines] = [new Map(), new Map([[NOBODY, 0]]), new Map()];
  /** @param {Map<number, number>} map @param {number} key @param {number} time */
  const add = (map, key, time) => map.set(key, (map.get(key) ?? 0) + time);
  const [innermost, callerOf, calleeOf] = [0, 0, 0].map(() => new Int32Array(N_NODES));
  for (let node = 0; node < N_NODES; node++) {
    const parent = nodeParents[node], own = nodeFunctions[node], isShown = !isFolded || !isMachinery(own);
    innermost[node] = own === func ? node : innermost[parent] ?? NOBODY;
    callerOf[node] = innermost[node] < 0 && isShown ? own : callerOf[parent] ?? NOBODY;
    calleeOf[node] = own === func ? NOBODY : calleeOf[parent] >= 0 ? calleeOf[parent] : isShown ? own : NOBODY;
    if (innermost[node] < 0 || sums.before[node] + sums.after[node] === 0) continue;
    const time = sums.after[node] - sums.before[node];
    add(callers, callerOf[node], time);
    add(callees, own !== func && calleeOf[node] < 0 ? own : calleeOf[node], time);
    add(lines, nodeLines[innermost[node]], time);
  }
  return {callers, callees, lines};
}

/**
 * @param {import('./view.js').View} view @param {import('./selection.js').Sums} sums
 * @param {(func: number) => void} pick
 */
export function showFunction({func, frames}, sums, pick) {
  byId('function').hidden = func < 0;
  if (func < 0) return;
  const {name, library, file} = functions[func];
  const {callers, callees, lines} = sumRelatives(func, sums, frames === 'folded');
  /** @param {Map<number, number>} times @param {(key: number) => {name: string, func?: number}} describe */
  const list = (times, describe) => [...times]
    .sort((a, b) => Number(b[0] === NOBODY) - Number(a[0] === NOBODY) || Math.abs(b[1]) - Math.abs(a[1]))
    .slice(0, MOST_RELATIVES)
    .map(([key, time]) => ({...describe(key), times: [time], size: time}));
  /** @param {string} nobody @returns {(key: number) => {name: string, func?: number}} */
  const nameOr = nobody => key => key === NOBODY ? {name: nobody} : {name: functions[key].name, func: key};
  showCaption('function-name', name, ` ${[library, file].filter(Boolean).join(' · ')}`);
  fillRows(byId('callers'), list(callers, nameOr('(no caller)')), pick);
  fillRows(byId('callees'), list(callees, nameOr('(self)')), pick);
  fillRows(byId('lines'), list(lines, line =>
    ({name: line > 0 ? `${file?.split('/').at(-1) ?? 'line'}:${line}` : '(no line is known)'})), pick);
}
