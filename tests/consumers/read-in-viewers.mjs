// Usage: run-node read-in-viewers.mjs VIEWER:FILE…
// Prints a JSON object with what each viewer made of its file. Times are milliseconds.
import fs from 'node:fs';
import {pathToFileURL} from 'node:url';
import {launchBrowser, readTable, require} from './browser.mjs';

function sumByName(pairs) {
  const sums = new Map();
  for (const [name, time] of pairs) sums.set(name, (sums.get(name) ?? 0) + time);
  return [...sums];
}

// Self times come from the bars of the flame chart, which is what a person sees.
async function devtools(file) {
  const {analyzeTrace} = await import(require.resolve('@paulirish/trace_engine/analyze-trace.mjs'));
  const {Flows, Renderer, UserTimings} = (await analyzeTrace(file)).parsedTrace.data;
  const tracks = [...Renderer.processes.values()].flatMap(process => [...process.threads.values()]).map(thread => ({
    name: thread.name,
    self: sumByName(thread.entries.filter(entry => entry.callFrame)
      .map(entry => [entry.callFrame.functionName, Renderer.entryToNode.get(entry).selfTime / 1000])),
  }));
  const markers = [...UserTimings.performanceMeasures, ...UserTimings.performanceMarks]
    .map(({name, dur}) => [name, (dur ?? 0) / 1000]);
  const arrows = Flows.flows.map(flow => flow.map(({name, tid}) => [name, tid]));
  return {tracks, markers, arrows};
}

function* speedscopeSpans({events, unit}, frames) {
  // Folded stacks have no unit; ours are microseconds.
  const perMillisecond = {nanoseconds: 1e6, microseconds: 1e3, none: 1e3}[unit];
  const stack = [];
  for (const [i, {type, frame, at}] of events.entries()) {
    if (stack.length > 0) yield [frames[stack.at(-1)].name, (at - events[i - 1].at) / perMillisecond];
    if (type === 'O') stack.push(frame);
    else stack.pop();
  }
}

async function speedscope(file, page) {
  await page.goto(pathToFileURL(require.resolve('speedscope/dist/release/index.html')).href);
  await page.setInputFiles('input[type=file]', file);
  const download = page.waitForEvent('download');
  await page.getByText('Export').dispatchEvent('click');
  const {profiles, shared} = JSON.parse(fs.readFileSync(await (await download).path(), 'utf8'));
  return {tracks: profiles.map(track => ({name: track.name, self: sumByName(speedscopeSpans(track, shared.frames))}))};
}

async function flamegraph(file, page) {
  const errors = [];
  page.on('pageerror', error => errors.push(error.message));
  await page.goto(pathToFileURL(file).href);
  const cpu = await readTable(page);
  await page.keyboard.press('w');
  return {cpu, wall: await readTable(page), errors};
}

const viewers = {devtools, speedscope, flamegraph};
const results = {};
const browser = await launchBrowser();
try {
  const context = await browser.newContext({viewport: {width: 900, height: 540}});
  context.setDefaultTimeout(100000);
  for (const argument of process.argv.slice(2)) {
    const [viewer, file] = argument.split(':');
    const page = viewer === 'devtools' ? null : await context.newPage();
    results[argument] = await viewers[viewer](file, page);
    await page?.close();
  }
} finally {
  await browser.close();
}
console.log(JSON.stringify(results));
