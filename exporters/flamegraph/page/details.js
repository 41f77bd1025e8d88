// The parts that no selection changes: the heading, warnings, growth charts and notes.

function showHeading() {
  document.title = byId('title').textContent = profile.title || processes[0]?.name || 'Empty profile';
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

function showNotes() {
  const fill = (list, lines) => lines.forEach(line => list.append(element('li', {}, line)));
  const isCaveat = note => 'warning' in note || 'loss' in note;
  const killed = processes.filter(process => process.signal);
  const unsampled = threads.filter(thread => thread.unsampled);
  const caveats = [
    ...killed.map(({label, signal}) => `${label} was killed by signal ${signal}.`),
    ...profile.notes.filter(isCaveat).map(note => note.text),
    ...unsampled.map(({label, unsampled: reason}) => `${label} is unsampled: ${reason}`),
  ];
  // As in the report, what several processes have in common counts once.
  const countNotes = kind => new Set(profile.notes.filter(note => kind in note).map(note => note[kind])).size;
  const counts = [
    [killed.length, 'killed process', 'killed processes'],
    [countNotes('warning'), 'warning'],
    [countNotes('loss'), 'loss', 'losses'],
    [unsampled.length, 'unsampled thread'],
  ].filter(([count]) => count > 0).map(count => formatCount(...count));
  const box = byId('caveats');
  box.hidden = caveats.length === 0;
  box.querySelector('summary').append(
    element('b', {}, counts.join(', ')), element('span', {}, caveats.slice(0, 3).join(' · ')));
  fill(box.querySelector('ul'), caveats);
  fill(byId('notes'), [
    ...processes.map(({label, name, commandLine, overhead}) =>
      `${label}: ${commandLine || name}; sampling took ${formatTime(overhead)}`),
    ...profile.notes.filter(note => !isCaveat(note)).map(note => note.text),
  ]);
}

function formatReading(unit, value) {
  if (unit === 'bytes') return formatIn(BYTE_UNITS, value);
  return `${Number(value.toPrecision(6))}${unit === 'percent' ? '%' : ''}`;
}

// The scale includes zero, so that a steady value looks steady.
function drawChart(canvas, {unit, readings}) {
  const context = beginDrawing(canvas);
  const {clientWidth: width, clientHeight: height} = canvas;
  const start = readings[0][0], span = readings.at(-1)[0] - start || 1;
  const low = readings.reduce((least, [, value]) => Math.min(least, value), 0);
  const high = readings.reduce((most, [, value]) => Math.max(most, value), 0);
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

function showGrowth() {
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
