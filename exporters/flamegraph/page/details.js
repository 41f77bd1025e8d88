// The parts that no selection changes: the heading, warnings, growth charts and notes.

import {isComparison, processes, profile, threads} from './profile.js';
import {BYTE_UNITS, beginDrawing, byId, element, formatCount, formatIn, formatMoment, formatTime} from './util.js';
import {hideTooltip, showTooltip, themed} from './util.js';

export function showHeading() {
  document.title = byId('title').textContent = profile.title || processes[0]?.name || 'Empty profile';
  /** @param {string} side */
  const runs = side => Number(processes.find(process => process.side === side)?.runs ?? 1);
  const nSamples = threads.reduce((sum, thread) => sum + thread.samples.length / 3, 0);
  byId('facts').textContent = (isComparison ? [
    `Before (${formatCount(runs('before'), 'run')}) and after (${formatCount(runs('after'), 'run')}), per run`,
    'gprofctl diff says which changes exceed the noise',
  ] : [
    formatTime(profile.end - profile.start),
    `${formatCount(nSamples, 'sample')} at ${formatTime(profile.interval)}`,
    formatCount(threads.length, 'thread'),
    processes.length > 1 && formatCount(processes.length, 'process', 'processes'),
    profile.date > 0 && new Date(profile.date).toLocaleString('en', {dateStyle: 'medium', timeStyle: 'short'}),
  ]).filter(Boolean).join(' · ');
}

/** @param {import('./profile.js').Process} process */
const describeEnding = ({ending, signal}) => ending + (ending.includes('SIG') ? ` (signal ${signal})` : '');

export function showNotes() {
  /** @param {Element} list @param {?string[]} lines */
  const fill = (list, lines) => lines.forEach(line => list.append(element('li', {}, line)));
  /** @param {import('./profile.js').Note} note */
  const isCaveat = note => 'warning' in note || 'loss' in note;
  const killed = processes.filter(process => process.signal);
  const failed = processes.filter(process => process.status);
  const unsampled = threads.filter(thread => thread.unsampled);
  const caveats = [
    ...killed.map(process => `${process.label} was ${describeEnding(process)}.`),
    ...failed.map(({label, ending}) => `${label} ${ending}.`),
    ...profile.notes.filter(isCaveat).map(note => note.text),
    ...unsampled.map(({label, unsampled: reason}) => `${label} is unsampled: ${reason}`),
  ];
  // As in the report, what several processes have in common counts once.
  /** @param {'warning' | 'loss'} kind */
  const countNotes = kind => new Set(profile.notes.filter(note => kind in note).map(note => note[kind])).size;
  /** @type {[number, string, string?][]} */
  const kinds = [
    [killed.length, 'killed process', 'killed processes'],
    [countNotes('warning'), 'warning'],
    [countNotes('loss'), 'loss', 'losses'],
    [unsampled.length, 'unsampled thread'],
    [failed.length, 'failed process', 'failed processes'],
  ];
  const counts = kinds.filter(([count]) => count > 0).map(count => formatCount(...count));
  const box = byId('caveats');
  box.hidden = caveats.length === 0;
  box.querySelector('summary').append(
    element('b', {}, counts.join(', ')), element('span', {}, caveats.slice(0, 3).join(' · ')));
  fill(box.querySelector('ul'), caveats);
  fill(byId('notes'), [
    ...processes.map(process => `${process.label}: ${process.commandLine || process.name}; ` +
      `${describeEnding(process)}; sampling took ${formatTime(process.overhead)}`),
    ...profile.notes.filter(note => !isCaveat(note)).map(note => note.text),
  ]);
}

/** @param {string} unit @param {number} value */
function formatReading(unit, value) {
  if (unit === 'bytes') return formatIn(BYTE_UNITS, value);
  return `${Number(value.toPrecision(6))}${unit === 'percent' ? '%' : ''}`;
}

// The scale includes zero, so that a steady value looks steady.
/** @param {HTMLCanvasElement} canvas @param {import('./profile.js').Series} series */
function drawChart(canvas, {unit, readings}) {
  const context = beginDrawing(canvas);
  const {clientWidth: width, clientHeight: height} = canvas;
  const start = readings[0][0], span = readings.at(-1)[0] - start || 1;
  const low = readings.reduce((least, [, value]) => Math.min(least, value), 0);
  const high = readings.reduce((most, [, value]) => Math.max(most, value), 0);
  /** @param {number} value */
  const toY = value => height - 1 - (value - low) / (high - low || 1) * (height - 5);
  for (const [time, value] of readings) context.lineTo((time - start) / span * width, toY(value));
  context.lineTo(width, toY(readings.at(-1)[1]));
  context.strokeStyle = themed('accent');
  context.lineWidth = 1.5;
  context.stroke();
  context.lineTo(width, height);
  context.lineTo(0, height);
  context.fillStyle = themed('shade');
  context.fill();
  canvas.onpointerleave = hideTooltip;
  canvas.onpointermove = event => {
    const [time, value] = readings.findLast(([at]) => at <= start + event.offsetX / width * span) ?? readings[0];
    showTooltip(event, [formatReading(unit, value), `at ${formatMoment(time)}`]);
  };
}

export function showGrowth() {
  const shown = isComparison ? [] : profile.history;
  byId('growth').hidden = shown.length === 0;
  byId('more-link').textContent = shown.length > 0 ? 'Growth and details' : 'Details';
  byId('charts').replaceChildren();
  for (const {name, unit, process, readings} of shown) {
    const [start, first] = readings[0], [end, last] = readings.at(-1);
    const change = `${formatReading(unit, first)} → ${formatReading(unit, last)}`;
    byId('charts').append(element('figure', {className: 'card'},
      element('figcaption', {}, element('b', {}, name), processes.length > 1 ? ` ${processes[process].label}` : '',
        element('div', {}, `${change} in ${formatTime(end - start)}`)),
      element('canvas')));
  }
  byId('charts').querySelectorAll('canvas').forEach((canvas, i) => drawChart(canvas, shown[i]));
}
