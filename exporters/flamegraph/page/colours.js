// The colours of the graph's boxes.

import {functions, isComparison} from './profile.js';
import {themed} from './util.js';

const SLOWER_HUE = 4;
const FASTER_HUE = 214;

/** @param {string} text */
function hashText(text) {
  let hash = 7;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1) >>> 3;
  return hash;
}

/** @param {number} change From -1, all gone, to 1, all new. */
export function changeColour(change) {
  const strength = Math.min(1, Math.abs(change) * 1.5) ** 0.6;
  const lightness = +themed('unchanged-lightness') * (1 - strength) + +themed('box-lightness') * 0.95 * strength;
  return `hsl(${change > 0 ? SLOWER_HUE : FASTER_HUE} ${strength * +themed('box-saturation')}% ${lightness}%)`;
}

/** @param {number} hash */
export const ownColour = hash => `hsl(${22 + hash % 14} ${+themed('box-saturation') + 14}% ${+themed('box-lightness') - 6}%)`;

/** @param {number} hash */
export const libraryColour = hash => `hsl(${20 + hash % 45} ${+themed('box-saturation') / 2}% ${themed('library-lightness')}%)`;

/**
 * The application is vivid, and a library pale, in a hue of its own. Waits are cool, as on the time line.
 * @param {import('./boxes.js').Box} box
 */
export function boxColour(box) {
  if (isComparison) return changeColour((box.after - box.before) / Math.max(box.after, box.before));
  if (box.func < 0) return themed('line');
  const {kind, role, name, library} = functions[box.func];
  if (role === 'application') return ownColour(hashText(name));
  return kind === 'native' || kind === 'script' ? libraryColour(hashText(library)) : themed(kind);
}
