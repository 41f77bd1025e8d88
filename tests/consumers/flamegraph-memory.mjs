// The view of memory. tests/analysis/heap-sketch.h gives the expected figures.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {BUILD_DIR, GPROFCTL, copyWith, folder, page, pageTest, press, run, text, tooltipAt} from './flamegraph-page.mjs';

function heap() {
  fs.writeFileSync(`${folder}/heap.json`, run(`${BUILD_DIR}/tests/analysis/write-heap`));
  run(GPROFCTL, 'convert', 'heap.json', '-o', 'heap.html');
}

function growth() {
  run(GPROFCTL, 'convert', 'heap.json', '--range', '..9.5s', '-o', 'earlier.json');
  run(GPROFCTL, 'diff', 'earlier.json', 'heap.json', '-o', 'growth.html');
}

/** @param {string} name @returns {Promise<string>} Its exact total. */
const totalOf = name => page.getAttribute(`#hottest tr:has(td:text-is("${name}")) td:last-child`, 'title');

pageTest('a page with a leak opens on memory, with the report’s verdict and figures', heap, async () => {
  const report = JSON.parse(run(GPROFCTL, 'report', '--json', 'heap.json'));
  assert.deepEqual(await page.locator('#verdict li').allTextContents(), report.verdict.map(finding => finding.text));
  assert.equal(await text('#status'), 'All 51.1 MiB (100.0%)');
  assert.equal(await page.locator('#sites button').count(), report.heap.sites.length);
  for (const site of report.heap.sites.filter(each => each.function)) {
    assert.equal(await totalOf(site.function), `${site.live_bytes.toLocaleString('en')} bytes`);
  }
  assert.match(await text('#subject'), /^20 MiB ±2.22 MiB from remember_row \(app.c:123\): keeps growing/);
  assert.match(await text('#paragraphs'), /g_malloc.*remember_row.*on_tick.*Not seen/s);
  assert.match(await copyWith('#copy-group'), /remember_row {2}app.c:123/);
  await page.click('button:text-is("Allocated")');
  assert.equal(await totalOf('lay_out'), '2,147,483,648 bytes');
  await page.click('text=CPU time');
  assert.equal(await text('#status'), 'All 20 ms (100.0%)');
  assert.deepEqual([await page.isVisible('#strip'), await page.isVisible('#sites')], [true, false]);
});

pageTest('choosing a site or a type shows its stacks alone, and the address keeps that', heap, async () => {
  await page.click('#sites button:has-text("load_icons")');
  assert.equal(await text('#status'), 'All 30 MiB (100.0%)');
  assert.equal((await tooltipAt(0.5, 2))[0], 'load_icons');
  await page.fill('#search', 'remember');
  assert.equal(await text('#matches'), 'Only outside the zoom or the choice');
  await press('Escape', 'm', 'm');
  assert.equal(await text('#status'), 'All 6,050 (100.0%)');
  await page.click('#sites button:has-text("GtkLabel")');
  await page.reload();
  assert.deepEqual([await totalOf('add_label'), await totalOf('build_window')], ['1,000 objects', '50 objects']);
  assert.equal(await page.locator('#sites [aria-pressed=true] .ages i').count(), 12);
  await page.click('#sites button:has-text("<img")');
  assert.match(await text('#subject'), /^3000 <\/script><img src=x/);
  assert.deepEqual(await page.evaluate(() => [window.injected, document.images.length]), [undefined, 0]);
});

pageTest('a comparison shows what memory changed', growth, async () => {
  await page.click('text=Live memory');
  assert.deepEqual([await totalOf('remember_row'), await totalOf('load_icons')], ['983,040 bytes', '0 bytes']);
});

pageTest('a page without a heap offers no memory', 'full', async () => {
  await press('m');
  assert.deepEqual([await page.isVisible('#memory'), await text('#status')], [false, 'All 198 ms (100.0%)']);
});
