// The view of memory: what the graph sums in it, and the lines of code and the types that hold most.

import {N_NODES, heaps, processes, profile, sites} from './profile.js';
import {byId, element, formatMoment, formatShare} from './util.js';
import {formatAmount} from './measure.js';

const NEARLY_THE_WHOLE = 0.9;

/** @param {import('./view.js').View} view @returns {import('./selection.js').Sums} */
export function sumMemory({time, site}) {
  const sums = {before: new Float64Array(N_NODES), after: new Float64Array(N_NODES)};
  for (const heap of site >= 0 ? [heaps[sites[site].heap]] : heaps) {
    const {side, runs} = processes[heap.process];
    /** @type {number[]} */
    const amounts = site >= 0 ? sites[site].amounts : Reflect.get(heap, time);
    const self = side === 'before' ? sums.before : sums.after;
    for (let i = 0; i < amounts.length; i += 2) self[amounts[i]] += amounts[i + 1] / (Number(runs) || 1);
  }
  return sums;
}

/** @param {import('./profile.js').Site} site A bar for each part of the watched time. */
function drawAges({ages, heap}) {
  const {start, end} = heaps[heap], most = Math.max(1, ...ages);
  /** @param {number} i */
  const edge = i => formatMoment(start + (end - start) * i / ages.length);
  return element('span', {className: 'ages'}, ...ages.map((amount, i) => {
    const bar = element('i', {title: `${formatAmount(amount)} from ${edge(i)} to ${edge(i + 1)}`});
    bar.style.height = `${100 * amount / most}%`;
    return bar;
  }));
}

/** @param {string} measure @returns {number[]} The sites that go with it. */
const listSites = measure =>
  [...sites.keys()].filter(i => (sites[i].measure === 'objects') === (measure === 'objects'));

/** @param {import('./view.js').View} view @returns {import('./answer.js').Subject} The chosen site, else the first. */
export function describeSite(view) {
  const site = sites[view.site] ?? sites[listSites(view.time)[0]];
  const limits = {kind: 'rest', text: profile.heapText};
  if (!site) return {text: 'Nothing is live.', paragraphs: [limits]};
  const text = site.share < NEARLY_THE_WHOLE ? `The stack with most (${formatShare(site.share, 1)})` : 'Its stack';
  return {text: site.text, paragraphs: [{kind: 'part', text, time: 0, lines: site.lines}, limits]};
}

let listed = '';

/** @param {import('./view.js').View} view @param {(site: number) => void} choose */
export function showSites(view, choose) {
  const shown = listSites(view.time), list = byId('sites');
  if (listed !== view.time) {
    listed = view.time;
    byId('sites-heading').textContent =
      `Live ${view.time === 'objects' ? 'objects by type' : 'memory by line of code'}, with its ages from old to new`;
    list.replaceChildren(...shown.map(i => element('button', {className: sites[i].pattern, onclick: () => choose(i)},
      drawAges(sites[i]), element('span', {}, sites[i].text))));
  }
  shown.forEach((site, i) => list.children[i].setAttribute('aria-pressed', String(site === view.site)));
}
