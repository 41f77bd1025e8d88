// What the reader has chosen, and the controls that change it.

const MOST_TABLE_ROWS = 200;

const state = {
  time: profile.time,
  direction: 'top-down',
  widths: isComparison ? 'both' : 'after',
  order: 'self',
  range: null,
  marker: null,
  // The thread and the time that were shown before a marker replaced them.
  beforeMarker: null,
  // The function that was picked from the table, which is matched in place of the search's text.
  picked: null,
};

const flame = new Flame();
const strip = new Strip(selectRange, selectMarker);
const threadChoices = [];
let selection, functionRows;

function addThreadChoice(parent, label, chosen) {
  const cpu = chosen.reduce((sum, thread) => sum + thread.cpu, 0);
  parent.append(element('option', {}, isComparison ? label : `${label} · ${formatTime(cpu)} CPU`));
  threadChoices.push(chosen);
}

// Ids differ from run to run, so a comparison offers threads by name.
function showThreadChoices() {
  const menu = byId('thread');
  const groups = new Map();
  for (const thread of threads) {
    const key = isComparison ? thread.name : thread.process;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(thread);
  }
  addThreadChoice(menu, 'All threads', threads);
  for (const [key, members] of groups) {
    if (isComparison) {
      addThreadChoice(menu, key, members);
      continue;
    }
    const group = menu.appendChild(element('optgroup', {label: processes[key].label}));
    if (groups.size > 1 && members.length > 1) addThreadChoice(group, `All of ${processes[key].name}`, members);
    for (const thread of members.sort((a, b) => b.cpu - a.cpu)) addThreadChoice(group, thread.label, [thread]);
  }
}

function selectRange(range) {
  if (!range && state.beforeMarker) [byId('thread').selectedIndex, state.time] = state.beforeMarker;
  update({range, marker: null, beforeMarker: null});
}

function selectMarker(marker) {
  state.beforeMarker ??= [byId('thread').selectedIndex, state.time];
  byId('thread').selectedIndex = threadChoices.findLastIndex(chosen => chosen.includes(marker.thread));
  flame.zoom();
  update({marker, range: [marker.start, marker.end], time: 'wall'});
}

function stepMarker(step) {
  if (markers.length === 0 || isComparison) return;
  const place = state.marker ? markers.indexOf(state.marker) + step : Math.min(step, 0);
  selectMarker(markers.at(place % markers.length));
}

function showTimeLine(chosenThreads) {
  const {range, marker} = state;
  const withWaits = state.time === 'wall';
  strip.show(chosenThreads, withWaits, range);
  byId('clear-range').hidden = !range;
  if (marker) {
    showCaption('range', nameMarker(marker), ` at ${formatMoment(marker.start)} · ${marker.text}`);
  } else if (range) {
    showCaption('range', formatTime(range[1] - range[0]), ` from ${range.map(formatMoment).join(' to ')}`);
  } else {
    byId('range').textContent = `Drag to select a range${markers.length > 0 ? ', or click a stall or late frame' : ''}`;
  }
  const nStalls = markers.filter(isStall).length;
  showLegend('strip-legend', [
    nStalls > 0 && [formatCount(nStalls, 'stall'), themed('stall')],
    markers.length > nStalls && [formatCount(markers.length - nStalls, 'late frame'), themed('late')],
    ...['Running', 'Waiting for a CPU', 'Blocked', 'Idle'].slice(0, withWaits ? 4 : 1)
      .map((label, i) => [label, themed(STATES[i])]),
  ].filter(Boolean));
}

function showTable() {
  const {order} = state;
  const format = isComparison ? formatChange : formatTime;
  const rows = functionRows
    .sort((a, b) => Math.abs(b[order]) - Math.abs(a[order]) || Math.abs(b.total) - Math.abs(a.total))
    .slice(0, MOST_TABLE_ROWS);
  for (const button of byId('hottest').querySelectorAll('button')) {
    button.textContent = `${isComparison ? 'Δ ' : ''}${button.value === 'self' ? 'Self' : 'Total'}`;
    button.setAttribute('aria-pressed', button.value === order);
  }
  byId('hottest').tBodies[0].replaceChildren(...rows.map(row => {
    const {name, library} = functions[row.func];
    const line = element('tr', {onclick: () => pick(row.func), func: row.func},
      element('td', {title: `${name}\n${library}`}, name),
      ...[row.self, row.total].map(time => element('td', {title: `${(time / 1000).toFixed(3)} ms`}, format(time))));
    line.style.setProperty('--share', formatShare(Math.abs(row[order]), Math.abs(rows[0][order])));
    return line;
  }));
  showMatches();
}

function pick(func) {
  state.picked = state.picked === func ? null : func;
  byId('search').value = functions[state.picked]?.name ?? '';
  showMatches();
}

function showMatches() {
  const text = byId('search').value.toLowerCase();
  const isMatch = ({name, library}, func) => state.picked !== null
    ? func === state.picked
    : name.toLowerCase().includes(text) || library.toLowerCase().includes(text);
  const matched = text ? functions.map(isMatch) : null;
  const count = matched ? functionRows.filter(row => matched[row.func]).length : 0;
  byId('matches').textContent = count > 0
    ? `${formatCount(count, 'function')}: ${describeTime(selection.timeIn(matched), selection.root())}`
    : text && 'No match';
  for (const line of byId('hottest').tBodies[0].rows) line.setAttribute('aria-selected', Boolean(matched?.[line.func]));
  flame.highlight(matched);
}

function update(changes) {
  Object.assign(state, changes);
  const chosenThreads = threadChoices[byId('thread').selectedIndex];
  selection = new Selection(chosenThreads, state.range, state.time === 'wall');
  functionRows = selection.byFunction();
  for (const button of document.querySelectorAll('.choice button')) {
    button.setAttribute('aria-pressed', state[button.parentNode.dataset.state] === button.value);
  }
  if (isComparison) {
    showLegend('flame-legend', [['Less time', -1], ['Same', 0], ['More time', 1]]
      .map(([label, change]) => [label, changeColour(change)]));
  } else {
    showTimeLine(chosenThreads);
  }
  flame.show(selection, state.direction === 'inverted', state.widths);
  showTable();
}

function switchTheme(isDark = document.documentElement.dataset.theme !== 'dark') {
  setTheme(isDark);
  update();
  showGrowth();
}

function goBack() {
  if (byId('search').value) pick(null);
  else if (flame.isZoomed) flame.zoom();
  else selectRange(null);
  document.activeElement.blur();
}

const shortcuts = {
  '/': () => byId('search').select(),
  w: () => update({time: state.time === 'cpu' ? 'wall' : 'cpu'}),
  i: () => update({direction: state.direction === 'inverted' ? 'top-down' : 'inverted'}),
  n: () => stepMarker(1),
  p: () => stepMarker(-1),
  d: () => switchTheme(),
};

function handleKey(event) {
  const {key, target} = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === 'Escape') goBack();
  else if (target.matches('input, select') || (key === 'Enter' && target.matches('button, a, summary'))) return;
  else if (key.toLowerCase() in shortcuts) shortcuts[key.toLowerCase()]();
  else if (flame.press(key)) byId('flame').focus({preventScroll: true});
  else return;
  event.preventDefault();
}

function connectControls() {
  for (const button of document.querySelectorAll('.choice button')) {
    button.onclick = () => update({[button.parentNode.dataset.state]: button.value});
  }
  for (const button of byId('hottest').querySelectorAll('button')) {
    button.onclick = () => {
      state.order = button.value;
      showTable();
    };
  }
  byId('search').oninput = () => {
    state.picked = null;
    showMatches();
  };
  byId('thread').onchange = () => update();
  byId('theme').onclick = () => switchTheme();
  byId('clear-range').onclick = () => selectRange(null);
  byId('next-marker').onclick = () => stepMarker(1);
  document.onkeydown = handleKey;
  new ResizeObserver(() => flame.layOut()).observe(byId('scroller'));
  window.onresize = () => {
    strip.layOut();
    showGrowth();
  };
}

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
prefersDark.onchange = () => switchTheme(prefersDark.matches);
byId('time-line').hidden = isComparison;
byId('widths').hidden = !isComparison;
byId('next-marker').hidden = markers.length === 0;
showHeading();
showNotes();
showThreadChoices();
switchTheme(prefersDark.matches);
connectControls();
