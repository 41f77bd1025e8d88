// Connects the controls to the view, and shows the view.

import {Answer, nameMark} from './answer.js';
import {Boxes} from './boxes.js';
import {changeColour, libraryColour, ownColour} from './colours.js';
import {showGrowth, showHeading, showNotes} from './details.js';
import {Flame} from './flame.js';
import {showFunction} from './function.js';
import {MEMORY_MEASURES, setMeasure, showsMemory} from './measure.js';
import {showSites, sumMemory} from './memory.js';
import {STATES, functions, groups, heaps, isComparison, marks, sites} from './profile.js';
import {describeMatches, matchText} from './search.js';
import {sumByFunction, sumSamples} from './selection.js';
import {Strip} from './strip.js';
import {showTable} from './table.js';
import {OWN_THREADS, findThreadChoice, threadChoices, threadMenu} from './threads.js';
import {getTree} from './tree.js';
import {byId, copyText, formatCount, formatMoment, formatTime, setTheme, showCaption, showLegend, themed} from './util.js';
import {FIRST_VIEW, listChosenMarks, listRanges, listSpans, readAddress, writeAddress} from './view.js';

/** @typedef {import('./view.js').View} View */

const searchField = /** @type {HTMLInputElement} */ (byId('search'));
const choiceButtons = /** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll('[data-state] button'));
const flame = new Flame(path => update(view.direction === 'inverted' ? {leaves: path} : {zoom: path, leaves: []}));
const strip = new Strip(selectRange, mark => selectMarks({mark}), thread => selectThread(findThreadChoice([{thread}])));
const answer = new Answer(group => selectMarks({group}), pickAndReveal);
let view = readAddress();
/** @type {ReturnType<typeof sumView>} */
let summed;

/** @param {Partial<View>} changes @param {boolean} [isStep] */
function update(changes, isStep = true) {
  view = {...view, ...changes};
  show();
  writeAddress(view, isStep);
}

/** @param {number} func */
function pick(func) {
  update({func: func === view.func ? -1 : func});
}

/** @param {number} func A function in the explanation, which is of the first group until something is chosen. */
function pickAndReveal(func) {
  if (view.group < 0 && view.mark < 0 && !showsMemory()) selectMarks({group: 0});
  update({func});
  byId('function').scrollIntoView({block: 'nearest'});
}

/** @param {number} site Choosing it again shows all sites. */
function selectSite(site) {
  update({site: site === view.site ? -1 : site, time: sites[site].measure, zoom: [], leaves: []});
}

/** @param {number} thread */
function selectThread(thread) {
  update({thread});
}

/** @param {number[]} range Empty for all the time. */
function selectRange(range) {
  const thread = view.thread === OWN_THREADS ? 0 : view.thread;
  if (range.length > 0) update({range, thread, group: -1, mark: -1});
  else if (view.lastThread < 0) update({range, thread, group: -1, mark: -1, zoom: [], leaves: []});
  else {
    update({range, group: -1, mark: -1, zoom: [], leaves: [],
      thread: view.lastThread, time: view.lastTime || FIRST_VIEW.time, lastThread: -1, lastTime: ''});
  }
}

/** @param {{group?: number, mark?: number}} choice */
function selectMarks({group = -1, mark = -1}) {
  const thread = findThreadChoice(listChosenMarks({...view, group, mark}));
  const last = view.lastThread < 0 ? {lastThread: view.thread, lastTime: view.time} : {};
  update({...last, group, mark, thread, time: 'wall', site: -1, range: [], zoom: [], leaves: []});
}

/** @param {number} step */
function stepMark(step) {
  if (marks.length === 0) return;
  selectMarks({mark: ((view.mark >= 0 ? view.mark + step : Math.min(step, 0)) + marks.length) % marks.length});
}

/** @param {number} step Zooms to the next of the outermost matches, unfolding if they are all folded away. */
function stepMatch(step) {
  const matched = matchText(view.search);
  for (const frames of matched ? [view.frames, 'all'] : []) {
    const paths = new Boxes(getTree(frames === 'folded'), summed.all, view.widths).findMatches(matched);
    if (paths.length === 0) continue;
    const now = paths.findIndex(path => path.join() === view.zoom.join());
    const next = ((now >= 0 ? now + step : Math.min(step, 0)) + paths.length) % paths.length;
    update({frames, zoom: paths[next], leaves: [], direction: 'top-down'});
    byId('matches').append(` · place ${next + 1} of ${paths.length}`);
    return;
  }
}

/** @param {string} key What the sums depend on. */
function sumView(key) {
  const tree = getTree(view.frames === 'folded');
  const all = showsMemory() ? sumMemory(view) : sumSamples(listSpans(view), view.time === 'wall');
  const topDown = new Boxes(tree, all, view.widths);
  let boxes = topDown, zoomed = topDown.follow(view.zoom);
  const calls = topDown.findCalls(zoomed);
  let sums = topDown.keep(calls);
  if (view.direction === 'inverted') {
    boxes = new Boxes(tree, sums, view.widths, {calls, name: zoomed.parent ? `Inside ${topDown.name(zoomed)}` : 'All'});
    zoomed = boxes.follow(view.leaves);
    sums = boxes.keep(boxes.findCalls(zoomed));
  }
  const rows = sumByFunction(sums, node => Boolean(calls[tree.callOf[node]] || calls[tree.callAbove[node]]));
  flame.show(boxes, zoomed);
  return {key, all, sums, rows, whole: boxes.root};
}

function showRange() {
  const {range, thread} = view;
  const chosen = listChosenMarks(view), mark = marks[view.mark];
  const isOwn = chosen.length > 0 && thread === findThreadChoice(chosen);
  const during = isOwn ? '' : `${threadChoices[thread].label}, during: `;
  byId('clear-range').toggleAttribute('disabled', range.length + chosen.length === 0);
  if (range.length > 0) {
    showCaption('range', formatTime(range[1] - range[0]), ` from ${range.map(formatMoment).join(' to ')}`);
  } else if (mark) {
    showCaption('range', during + nameMark(mark), ` at ${formatMoment(mark.start)}${isOwn ? ` · ${mark.text}` : ''}`);
  } else if (view.group >= 0) {
    showCaption('range', `${during}Group ${view.group + 1}`, ` · ${groups[view.group].text}`);
  } else {
    byId('range').textContent = `Drag to select a range${marks.length > 0 ? ', or click a stall or late frame' : ''}`;
  }
  strip.show(listSpans(view).map(span => span.thread), listRanges(view));
}

function show() {
  setMeasure(view.time);
  document.body.classList.toggle('shows-memory', showsMemory());
  const key = JSON.stringify({...view, search: '', func: -1, order: ''});
  if (summed?.key !== key) summed = sumView(key);
  const {sums, rows, whole} = summed;
  const found = matchText(view.search);
  const matched = view.func >= 0 ? functions.map((_, func) => func === view.func) : found;

  threadMenu.options[OWN_THREADS].hidden = threadMenu.options[OWN_THREADS].disabled = view.group < 0;
  threadMenu.selectedIndex = showsMemory() ? 0 : view.thread;
  threadMenu.disabled = showsMemory();
  if (searchField.value !== view.search) searchField.value = view.search;
  for (const button of choiceButtons) {
    button.setAttribute('aria-pressed', String(Reflect.get(view, findStateOf(button)) === button.value));
  }
  byId('reset-zoom').toggleAttribute('disabled', view.zoom.length + view.leaves.length === 0);
  byId('matches').textContent = describeMatches(matched, view, rows, sums, whole);
  answer.show(view);
  if (showsMemory()) showSites(view, selectSite);
  else if (!isComparison) showRange();
  showTable(rows.filter(row => !found || found[row.func]), view, pick);
  showFunction(view, summed.all, pick);
  flame.highlight(matched);
}

function showLegends() {
  const nStalls = marks.filter(mark => mark.kind === 'stall').length;
  showLegend('strip-legend', [
    nStalls > 0 && [formatCount(nStalls, 'stall'), themed('stall')],
    marks.length > nStalls && [formatCount(marks.length - nStalls, 'late frame'), themed('late')],
    ...['Running', 'Waiting for a CPU', 'Blocked', 'Idle'].map((label, i) => [label, themed(STATES[i])]),
    ['Marker', themed('marker')],
  ].filter(Boolean));
  showLegend('flame-legend', isComparison
    ? [['Less', changeColour(-1)], ['Same', changeColour(0)], ['More', changeColour(1)]]
    : [['Application', ownColour(0)], ['Libraries', libraryColour(0)]]);
}

function switchTheme(isDark = document.documentElement.dataset.theme !== 'dark') {
  setTheme(isDark);
  showLegends();
  show();
  showGrowth();
}

function goBack() {
  if (view.func >= 0) update({func: -1});
  else if (view.search) update({search: ''});
  else if (view.leaves.length > 0) update({leaves: []});
  else if (view.zoom.length > 0) update({zoom: []});
  else if (showsMemory()) update({site: -1});
  else selectRange([]);
  searchField.blur();
}

/** @param {HTMLElement} button */
function findStateOf(button) {
  return button.closest('[data-state]').getAttribute('data-state');
}

/** @param {string} state @param {string} value */
function choose(state, value) {
  // A path through the folded tree is none through the whole one, and an inverted zoom ends with its graph.
  const ended = state === 'frames' ? {zoom: FIRST_VIEW.zoom, leaves: FIRST_VIEW.leaves}
    : state === 'direction' ? {leaves: FIRST_VIEW.leaves} : state === 'time' ? {site: -1} : {};
  if (Reflect.get(view, state) !== value) update({...ended, [state]: value});
}

/** @type {Record<string, () => void>} */
const shortcuts = {
  '/': () => searchField.select(),
  w: () => choose('time', view.time === 'cpu' ? 'wall' : 'cpu'),
  m: () => heaps.length > 0 && choose('time', MEMORY_MEASURES[MEMORY_MEASURES.indexOf(view.time) + 1] ?? 'cpu'),
  i: () => choose('direction', view.direction === 'inverted' ? 'top-down' : 'inverted'),
  a: () => choose('frames', view.frames === 'all' ? 'folded' : 'all'),
  f: () => pick(Math.max(-1, flame.focusedFunction)),
  c: () => copyText(flame.describeStack()),
  n: () => stepMark(1),
  p: () => stepMark(-1),
  d: () => switchTheme(),
};

/** @param {KeyboardEvent} event */
function handleKey(event) {
  const {key} = event, target = /** @type {HTMLElement} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === 'Escape') goBack();
  else if (key === 'Enter' && target === searchField) stepMatch(event.shiftKey ? -1 : 1);
  else if (target.matches('input, select') || (key === 'Enter' && target.matches('button, a, summary'))) return;
  else if (key.toLowerCase() in shortcuts) shortcuts[key.toLowerCase()]();
  else if (!(target.id === 'strip' && strip.press(event)) && !flame.press(key)) return;
  event.preventDefault();
}

function connectControls() {
  for (const button of choiceButtons) button.onclick = () => choose(findStateOf(button), button.value);
  searchField.oninput = () => update({search: searchField.value, func: -1}, !view.search);
  threadMenu.onchange = () => selectThread(threadMenu.selectedIndex);
  byId('theme').onclick = () => switchTheme();
  byId('more-link').onclick = () => byId('more').scrollIntoView();
  byId('clear-range').onclick = () => selectRange([]);
  byId('next-marker').onclick = () => stepMark(1);
  byId('next-match').onclick = () => stepMatch(1);
  byId('reset-zoom').onclick = () => update({zoom: [], leaves: []});
  byId('copy-stack').onclick = shortcuts.c;
  byId('show-function').onclick = shortcuts.f;
  byId('close-function').onclick = () => update({func: -1});
  document.onkeydown = handleKey;
  new ResizeObserver(() => flame.layOut()).observe(byId('scroller'));
  new ResizeObserver(() => strip.layOut()).observe(byId('strip'));
  window.onresize = showGrowth;
  window.onpopstate = () => {
    view = readAddress();
    show();
  };
}

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
prefersDark.onchange = () => switchTheme(prefersDark.matches);
byId('time-line').hidden = isComparison;
byId('memory').hidden = heaps.length === 0;
byId('widths').hidden = !isComparison;
byId('next-marker').hidden = marks.length === 0;
showHeading();
showNotes();
switchTheme(prefersDark.matches);
connectControls();
