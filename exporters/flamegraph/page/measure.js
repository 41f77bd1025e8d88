// What the graph and the tables measure: time, bytes or objects.

import {BYTE_UNITS, formatCount, formatIn, formatTime} from './util.js';

export const MEMORY_MEASURES = ['live', 'allocated', 'objects'];

let measure = 'cpu';

/** @param {string} name */
export function setMeasure(name) {
  measure = name;
}

export const showsMemory = (name = measure) => MEMORY_MEASURES.includes(name);

/** @param {number} amount */
export function formatAmount(amount) {
  if (!showsMemory()) return formatTime(amount);
  if (measure === 'objects') return Number(amount.toFixed(1)).toLocaleString('en');
  return amount === 0 ? '0' : formatIn(BYTE_UNITS, amount);
}

/** @param {number} amount */
export const formatChange = amount => (amount >= 0.0005 ? '+' : '') + formatAmount(amount).replace('-', '−');

/** @param {number} amount Without rounding to a few digits. */
export const formatExactly = amount => showsMemory()
  ? formatCount(Math.round(amount), measure === 'objects' ? 'object' : 'byte') : `${(amount / 1000).toFixed(3)} ms`;
