// The table of functions, and the rows that other tables share with it.

import {functions, isComparison} from './profile.js';
import {formatAmount, formatChange, formatExactly} from './measure.js';
import {byId, element, formatShare} from './util.js';

const MOST_TABLE_ROWS = 200;

/**
 * @typedef {{name: string, func?: number, times: number[], size: number}} Row SIZE is the length of its bar.
 */

/**
 * Fills BODY. Tab reaches one of its rows, and the arrows the others.
 * @param {HTMLElement} body @param {Row[]} rows @param {(func: number) => void} pick @param {number} [picked]
 */
export function fillRows(body, rows, pick, picked = -1) {
  const focused = [...body.children].indexOf(document.activeElement);
  const most = rows.reduce((size, row) => Math.max(size, Math.abs(row.size)), 0);
  const lines = rows.map(({name, func, times, size}, i) => {
    const line = element('tr', {tabIndex: i === Math.max(0, Math.min(focused, rows.length - 1)) ? 0 : -1},
      element('td', {title: `${name}\n${functions[func]?.library ?? ''}`, className: functions[func]?.role ?? ''}, name),
      ...times.map(time =>
        element('td', {title: formatExactly(time)}, (isComparison ? formatChange : formatAmount)(time))));
    if (func !== undefined) line.onclick = () => pick(func);
    line.onkeydown = event => {
      if (event.key === 'Enter' || event.key === ' ') line.click();
      else if (event.key === 'ArrowDown' || event.key === 'ArrowUp') lines[i + (event.key === 'ArrowUp' ? -1 : 1)]?.focus();
      else return;
      event.preventDefault();
      event.stopPropagation();
    };
    line.setAttribute('aria-selected', String(func === picked));
    line.style.setProperty('--share', formatShare(Math.abs(size), most));
    return line;
  });
  body.replaceChildren(...lines);
  if (focused >= 0) lines.find(line => line.tabIndex === 0)?.focus({preventScroll: true});
}

/**
 * @param {import('./selection.js').FunctionRow[]} rows @param {import('./view.js').View} view
 * @param {(func: number) => void} pick
 */
export function showTable(rows, view, pick) {
  const order = view.order === 'self' ? 'self' : 'total';
  const shown = rows
    .sort((a, b) => Math.abs(b[order]) - Math.abs(a[order]) || Math.abs(b.total) - Math.abs(a.total))
    .slice(0, MOST_TABLE_ROWS)
    .map(row => ({name: functions[row.func].name, func: row.func, times: [row.self, row.total], size: row[order]}));
  for (const button of byId('hottest').querySelectorAll('button')) {
    button.textContent = `${isComparison ? 'Δ ' : ''}${button.value === 'self' ? 'Self' : 'Total'}`;
  }
  fillRows(byId('hottest').querySelector('tbody'), shown, pick, view.func);
}
