// Uses the flame graph page as a person does. tests/support/gprof-fixtures.h gives the expected times.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {test} from 'node:test';
import vm from 'node:vm';
import {readTable} from './browser.mjs';
import {ROW_HEIGHT, clickAt, colourAt, hottest, moveTo, page, pageTest, press, text, tooltipAt} from './flamegraph-page.mjs';
import './flamegraph-memory.mjs';
import './flamegraph-stalls.mjs';
import './flamegraph-views.mjs';

pageTest('CPU time leaves out waits, and wall time tells them apart', 'full', async () => {
  assert.equal(await text('#status'), 'All 198 ms (100.0%)');
  assert.deepEqual(await hottest(2), [['blend_pixel', 50], ['parse_file', 46]]);
  await page.click('text=Wall time');
  assert.equal(await text('#status'), 'All 278 ms (100.0%)');
  assert.deepEqual((await hottest(99)).filter(([name, self]) => name.startsWith('[') && self > 0),
    [['[idle]', 59.5], ['[blocked in read]', 16.5], ['[unsampled]', 12], ['[waiting for a CPU]', 4]]);
});

pageTest('a recursive function counts a sample once', 'full', async () => {
  assert.deepEqual((await readTable(page)).find(([name]) => name === 'walk'), ['walk', 2, 14]);
});

pageTest('a click zooms, and the zoom outlasts a change of time', 'full', async () => {
  assert.deepEqual((await tooltipAt(0.1, 2)).slice(0, 4),
    ['on_draw', 'demo-app · src/draw.c:20', 'Total 70 ms (35.4%)', 'Self 20 ms (10.1%)']);
  await clickAt('#flame', 0.1, 2.5 * ROW_HEIGHT);
  assert.equal((await tooltipAt(0.7, 3))[0], 'blend_pixel');
  await press('w');
  assert.equal(await text('#status'), 'on_draw 70 ms (25.2%)');
  await page.click('#reset-zoom');
  assert.equal(await text('#status'), 'All 278 ms (100.0%)');
});

pageTest('the keyboard moves, zooms and goes back', 'full', async () => {
  await press('ArrowDown', 'ArrowDown', 'ArrowRight', 'Enter');
  assert.equal(await text('#status'), 'layout 12 ms (6.1%)');
  assert.equal((await tooltipAt(0.9, 3))[0], 'walk');
  await press('Escape');
  assert.equal(await text('#status'), 'All 198 ms (100.0%)');
});

pageTest('a search sums and colours its matches', 'full', async () => {
  const plain = await colourAt(0.1, 3);
  await press('/');
  await page.keyboard.type('BLEND');
  assert.equal(await text('#matches'), '1 function: 50 ms (25.3%)');
  assert.notDeepEqual(await colourAt(0.1, 3), plain);
  await page.fill('#search', 'walk');
  assert.equal(await text('#matches'), '1 function: 14 ms (7.1%)');
  await page.fill('#search', '(');
  assert.equal(await text('#matches'), 'No match');
  await page.fill('#search', '');
  await page.click('td:text-is("init [draw.c]")');
  assert.equal(await text('#matches'), '1 function: 5 ms (2.5%)');
});

pageTest('the inverted view has leaves on top and callers below', 'full', async () => {
  await page.click('text=Inverted');
  assert.equal((await tooltipAt(0.1, 1))[2], 'Self 50 ms (25.3%)');
  assert.equal((await tooltipAt(0.1, 2))[0], 'on_draw');
});

pageTest('threads that share an id are filtered apart', 'full', async () => {
  await page.selectOption('#thread', {label: 'worker (101) · 45 ms CPU'});
  assert.deepEqual(await hottest(3), [['hash_block', 30], ['init [hash.c]', 10], ['init [draw.c]', 5]]);
  await page.selectOption('#thread', {label: 'pool (101) · 7 ms CPU'});
  assert.deepEqual(await hottest(9), [['[unsampled]', 7]]);
});

pageTest('a dragged range counts the part of a wait that is inside it', 'full', async () => {
  await press('w');
  await moveTo('#strip', 0.85, 60);
  await page.mouse.down();
  await moveTo('#strip', 0.8, 60);
  await page.mouse.up();
  const [[name, self], [, next]] = await hottest(2);
  assert.deepEqual([name, Math.round(self), next], ['[idle]', 10, 0]);
});

pageTest('a click on a stall or a late frame shows its thread’s wall time', 'full', async () => {
  await clickAt('#strip', 0.3, 22);
  assert.match(await text('#range'), /^Stall of 12[01] ms at 0.03 s · source: redraw, callback: on_draw$/);
  assert.deepEqual(await hottest(3), [['blend_pixel', 50], ['on_draw', 20], ['[blocked in read]', 16.5]]);
  await clickAt('#strip', 0.3, 31);
  assert.match(await text('#range'), /^Late frame of 90 ms/);
  assert.equal(await text('#status'), 'All 90 ms (100.0%)');
  await press('n');
  assert.match(await text('#range'), /^Stall/);
  await page.click('#clear-range');
  assert.equal(await text('#status'), 'All 198 ms (100.0%)');
});

test('ticks that overlap hold no more than the range', () => {
  const thread = {process: 0, markers: [], samples: [4000, 4000, 0, 3000, 4000, 0]};
  const data = {functions: [{}], nodeParents: [-1], nodeFunctions: [0], threads: [thread], processes: [{}]};
  const model = ['profile', 'selection']
    .map(name => fs.readFileSync(new URL(`../../exporters/flamegraph/page/${name}.js`, import.meta.url)))
    .join('').replace(/^(import .*|export )/gm, '');
  const sum = vm.runInNewContext(`${model}; range => {
      const [from, to] = range ?? [-Infinity, Infinity];
      return sumSamples([{thread: threads[0], from, to}], true).after[0];
    }`, {byId: () => ({textContent: JSON.stringify({...data, marks: []}), remove() {}})});
  assert.deepEqual([sum([1000, 6000]), sum([0, 9000]), sum(null)], [5000, 8000, 8000]);
});

pageTest('losses, warnings and growth are visible', 'full', async () => {
  assert.match(await text('#caveats'), /^1 killed process, 1 warning, 2 losses, 1 unsampled thread.*signal 11/s);
  await page.click('summary');
  assert.match(await text('#caveats'), /signal 11.*metadata is old.*recycled, 120.*stack-too-deep.*blocks/s);
  assert.match(await text('#growth'), /Anonymous memory.*10 MiB → 16 MiB in 2.15 s/s);
});

pageTest('the theme follows the system and its button', 'full', async () => {
  const light = await colourAt(0.1, 2);
  await page.emulateMedia({colorScheme: 'dark'});
  await page.waitForSelector('[data-theme=dark]');
  assert.ok((await colourAt(0.1, 2))[0] < light[0]);
  await page.click('#theme');
  assert.deepEqual(await colourAt(0.1, 2), light);
  await page.emulateMedia({colorScheme: 'light'});
});

pageTest('the theme’s button switches to and fro', 'full', async () => {
  const light = await colourAt(0.1, 2);
  await page.click('#theme');
  assert.ok((await colourAt(0.1, 2))[0] < light[0]);
  await page.click('#theme');
  assert.deepEqual(await colourAt(0.1, 2), light);
});

pageTest('hostile names stay text', 'hostile', async () => {
  assert.equal((await tooltipAt(0.01, 1))[0], '</script><script>window.injected=1</script><!--');
  assert.equal((await tooltipAt(0.1, 1))[0], '<img src=x onerror="window.injected=1">&amp;');
  assert.deepEqual(await page.evaluate(() => [window.injected, document.images.length]), [undefined, 0]);
});

pageTest('an empty profile takes every key', 'empty', async () => {
  await press('ArrowDown', 'Enter', 'i', 'w', 'n', 'Escape');
  assert.equal(await text('#status'), 'All 0 (0.0%)');
});

pageTest('a comparison averages runs and matches functions of different builds', 'comparison', async () => {
  assert.deepEqual(await hottest(3), [['parse', 30], ['cache', -20], ['index', 10]]);
  assert.equal((await tooltipAt(0.1, 2))[2], 'Total 100 ms → 130 ms (+30 ms, +30.0%)');
  const [slower, same, gone] = [await colourAt(0.1, 2), await colourAt(0.8, 2), await colourAt(0.94, 2)];
  assert.ok(slower[0] > slower[2] && same[0] === same[2] && gone[0] < gone[2]);
  await page.click('button:text-is("Before")');
  assert.equal((await tooltipAt(0.99, 2))[0], 'cache');
});

pageTest('a million samples add up, also inverted, and narrow boxes open', 'million', async () => {
  assert.equal(await text('#status'), 'All 1000 s (100.0%)');
  await press('i');
  assert.match((await tooltipAt(0.5, 1)).join(), /^[\d,]+ narrow boxes,Total 1000 s/);
  await clickAt('#flame', 0.5, 1.5 * ROW_HEIGHT);
  assert.match(await text('#status'), /^[\d,]+ narrow boxes 1000 s/);
  await clickAt('#flame', 0.01, 2.5 * ROW_HEIGHT);
  assert.doesNotMatch((await tooltipAt(0.001, 3))[0], /narrow/);
});
