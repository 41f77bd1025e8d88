// Which functions match, and what to say about them.

import {showsMemory} from './measure.js';
import {sumMemory} from './memory.js';
import {functions, threads} from './profile.js';
import {describeTime, sumMatches, sumSamples} from './selection.js';
import {formatCount} from './util.js';
import {listSpans} from './view.js';

/** @param {string} search @returns {?boolean[]} For each function, whether it matches; null without a search. */
export function matchText(search) {
  const text = search.trim().toLowerCase();
  if (!text) return null;
  return functions.map(({name, library}) => name.toLowerCase().includes(text) || library.toLowerCase().includes(text));
}

/**
 * Says where the matches are that the view does not have.
 * @param {boolean[]} matched @param {import('./view.js').View} view
 */
function locateMatches(matched, view) {
  /** @param {import('./selection.js').Span[]} spans @param {boolean} withWaits */
  const hasMatch = (spans, withWaits) => {
    const {before, after} = sumMatches(sumSamples(spans, withWaits), matched);
    return before + after > 0;
  };
  const isWall = view.time === 'wall';
  if (!matched.includes(true)) return 'No match';
  if (showsMemory()) {
    const {before, after} = sumMatches(sumMemory({...view, site: -1}), matched);
    return before + after > 0 ? 'Only outside the zoom or the choice' : 'No match in this view';
  }
  if (hasMatch(listSpans(view), isWall)) return 'Only outside the zoom';
  if (hasMatch(listSpans(view), true)) return 'Only in wall time';
  const everyThread = listSpans({...view, thread: 0});
  if (hasMatch(everyThread, isWall)) return 'Only in another thread';
  if (hasMatch(everyThread, true)) return 'Only in another thread’s wall time';
  const everything = threads.map(thread => ({thread, from: -Infinity, to: Infinity}));
  return hasMatch(everything, true) ? 'Only outside the selected time' : 'No match';
}

/**
 * @param {?boolean[]} matched @param {import('./view.js').View} view
 * @param {import('./selection.js').FunctionRow[]} rows @param {import('./selection.js').Sums} sums
 * @param {import('./selection.js').Time} whole
 */
export function describeMatches(matched, view, rows, sums, whole) {
  if (!matched) return '';
  const count = rows.filter(row => matched[row.func]).length;
  if (count === 0) return locateMatches(matched, view);
  return `${formatCount(count, 'function')}: ${describeTime(sumMatches(sums, matched), whole)}`;
}
