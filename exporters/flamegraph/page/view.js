// What the reader has chosen. It lives in the address, so that it can be sent, and reload and Back keep it.

import {MEMORY_MEASURES} from './measure.js';
import {functions, groups, heaps, isComparison, marks, profile, sites, threads} from './profile.js';
import {OWN_THREADS, threadChoices} from './threads.js';

const leak = profile.firstFinding === 'leak' ? sites.find(site => site.pattern === 'growing') : null;

/** The first view. Functions, threads, groups, marks and sites are indices, and -1 is none. */
export const FIRST_VIEW = {
  thread: 0,
  // Or a measure of memory.
  time: profile.time === 'auto' ? leak?.measure ?? 'cpu' : profile.time,
  direction: 'top-down',
  frames: 'folded',
  widths: isComparison ? 'both' : 'after',
  order: 'self',
  search: '',
  func: -1,
  group: -1,
  mark: -1,
  site: -1,
  range: /** @type {number[]} */ ([]),
  // Paths of boxes: the top-down graph's, and within that the inverted one's.
  zoom: /** @type {number[]} */ ([]),
  leaves: /** @type {number[]} */ ([]),
  // The thread and the time that a group or a mark replaced, which Show all brings back.
  lastThread: -1,
  lastTime: '',
};

/** @typedef {typeof FIRST_VIEW} View */

const MEASURES = ['cpu', 'wall', ...heaps.length > 0 ? MEMORY_MEASURES : []];

/** @type {Record<string, string[]>} */
const WORDS = {
  time: MEASURES,
  lastTime: MEASURES,
  direction: ['top-down', 'inverted'],
  frames: ['folded', 'all'],
  widths: isComparison ? ['before', 'both', 'after'] : [],
  order: ['self', 'total'],
};

/** @type {Record<string, unknown[]>} */
const INDEXED = {thread: threadChoices, lastThread: threadChoices, func: functions, group: groups, mark: marks, site: sites};

/** @param {string} key @param {string} text @returns {unknown} Undefined if no view has such a value. */
function parseValue(key, text) {
  const numbers = text.split('_').map(Number);
  if (key === 'search') return text;
  if (key in WORDS) return WORDS[key].find(word => word === text);
  if (key in INDEXED) return numbers[0] in INDEXED[key] ? numbers[0] : undefined;
  if (key === 'range') return numbers.length === 2 && numbers.every(Number.isFinite) && numbers[0] < numbers[1] ? numbers : [];
  return numbers.every(Number.isInteger) ? numbers : [];
}

/** @returns {View} */
export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const view = /** @type {View} */ (Object.fromEntries(Object.entries(FIRST_VIEW)
    .map(([key, first]) => [key, given.has(key) ? parseValue(key, given.get(key)) ?? first : first])));
  if (sites[view.site]?.measure !== view.time) view.site = -1;
  return view.thread === OWN_THREADS && view.group < 0 ? {...view, thread: 0} : view;
}

/** @param {View} view @param {boolean} isStep Whether Back should undo it. */
export function writeAddress(view, isStep) {
  /** @param {View} each */
  const spell = each => Object.entries(each).map(([key, value]) => [key, [value].flat().join('_')]);
  const first = Object.fromEntries(spell(FIRST_VIEW));
  const hash = new URLSearchParams(spell(view).filter(([key, text]) => text !== first[key])).toString();
  if (hash !== location.hash.slice(1)) history[isStep ? 'pushState' : 'replaceState'](null, '', `#${hash}`);
}

/** @param {View} view @returns {import('./profile.js').Mark[]} */
export function listChosenMarks({mark, group}) {
  return mark >= 0 ? [marks[mark]] : marks.filter(each => group >= 0 && each.group === group);
}

/** @param {View} view @returns {number[][]} The chosen times, in order and without overlaps. Empty means all. */
export function listRanges(view) {
  const ranges = view.range.length > 0 ? [view.range] : [];
  for (const {start, end} of ranges.length > 0 ? [] : listChosenMarks(view)) {
    if (start < ranges.at(-1)?.[1]) ranges.at(-1)[1] = Math.max(end, ranges.at(-1)[1]);
    else ranges.push([start, end]);
  }
  return ranges;
}

/** @param {View} view @returns {import('./selection.js').Span[]} */
export function listSpans(view) {
  if (view.thread === OWN_THREADS) {
    return listChosenMarks(view).map(({thread, start, end}) => ({thread: threads[thread], from: start, to: end}));
  }
  const ranges = listRanges(view);
  return threadChoices[view.thread].threads.flatMap(thread =>
    (ranges.length > 0 ? ranges : [[-Infinity, Infinity]]).map(([from, to]) => ({thread, from, to})));
}
