// The page against the report, on recordings of real programs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import {readTable} from './browser.mjs';
import {BUILD_DIR, GPROFCTL, ROW_HEIGHT, clickAt, colourAt, copyWith, page, pageTest, press, run} from './flamegraph-page.mjs';
import {WRITE_FIXTURE, folder, text, tooltipAt} from './flamegraph-page.mjs';

function demo() {
  run('xvfb-run', '--auto-servernum', 'env', 'GSK_RENDERER=cairo', 'GTK_A11Y=none', 'G_DEBUG=',
    'DBUS_SESSION_BUS_ADDRESS=disabled:',
    GPROFCTL, 'record', '--quiet', '-o', 'demo.json', '--', `${BUILD_DIR}/docs/examples/stutter`, '--tour', 'stutter');
  run(GPROFCTL, 'convert', 'demo.json', '-o', 'demo.html');
}

function shell() {
  assert.throws(() => run(GPROFCTL, 'record', '--quiet', '-o', 'shell.html', '--',
    'sh', '-c', 'sh -c "kill -KILL \\$\\$"; /bin/true; exit 3'), {status: 3});
}

const readJson = () => JSON.parse(run(GPROFCTL, 'report', '--json', 'demo.json'));
/** @param {string} words */
const squeeze = words => words.replace(/\s+/g, ' ').trim();
/** @param {string} words @returns {number} The first time in them, in milliseconds. */
const readTime = words => {
  const [, number, unit] = words.match(/([\d.]+) (m?s)\b/);
  return number * (unit === 's' ? 1000 : 1);
};
/** Times are shown with three digits. @param {number} shown @param {number} exact */
const assertRounded = (shown, exact) => assert.ok(Math.abs(shown - exact) <= exact / 200, `${shown} for ${exact}`);
const MUTEX_GROUP = '#groups button:has-text("look_up_in_cache")';

pageTest('it opens on the report’s verdict, and its first group', demo, async () => {
  assert.deepEqual(await page.locator('#verdict li').allTextContents(), readJson().verdict.map(finding => finding.text));
  assert.equal(await text('#subject'), await text('#groups button:first-child span'));
  assert.ok((await page.locator('#paragraphs').boundingBox()).y < 300);
});

pageTest('each group has the report’s words and figures, and selects its stalls', demo, async () => {
  const {groups} = readJson().stalls;
  const report = squeeze(run(GPROFCTL, 'report', '--rows', '0', 'demo.json'));
  assert.ok(groups.length >= 4);
  assert.equal(await page.locator('#groups button').count(), groups.length);
  for (const [i, group] of groups.entries()) {
    await page.locator('#groups button').nth(i).click();
    const words = await text('#subject');
    assert.ok(report.includes(`${words} signature ${group.signature}`), words);
    assertRounded(readTime(words), group.total_ms);
    assertRounded(readTime(words.split('the worst').at(-1)), group.worst_ms);
    assert.equal(Number(words.match(/ in (\d+) stalls/)?.[1] ?? 1), group.count);
    assert.equal(await text('#range'), `Group ${i + 1} · ${words}`);
    // A busy machine leaves time without samples, but the graph never has more than the stalls.
    const shown = (await readTable(page)).reduce((sum, [, self]) => sum + self, 0);
    assert.ok(shown > 0 && shown <= group.total_ms + 0.2, `${shown} of ${group.total_ms}`);
  }
});

pageTest('the mutex stall is a wait for a mutex, at the waiting line', demo, async () => {
  const json = readJson();
  const stall = json.stalls.list.find(row => row.callback === 'look_up_in_cache');
  const span = await page.$eval('#facts', facts => facts.textContent).then(readTime);
  await clickAt('#strip', (stall.start_ms + stall.duration_ms / 2) / span, 22);
  assertRounded(readTime(await text('#range')), stall.duration_ms);
  const part = page.locator('#paragraphs .part', {hasText: 'waiting for a mutex'}).first();
  const words = squeeze(await part.innerText());
  const [, line] = words.match(/^\d+ ms \(\d+%\) waiting for a mutex .*?look_up_in_cache stutter-stalls.c:(\d+)/);
  assert.ok(squeeze(run(GPROFCTL, 'report', 'demo.json')).includes(words), words);
  assert.match(run('sed', '-n', `${line}p`, `${import.meta.dirname}/../../docs/examples/stutter-stalls.c`), /g_mutex_lock/);
  const tooltip = await tooltipAt(0.3, 2);
  assert.deepEqual([tooltip[0], tooltip.at(-1)], ['look_up_in_cache', `Most of it at line ${line}`]);

  await part.locator('.line', {hasText: 'look_up_in_cache'}).press('Enter');
  assert.equal(await text('#lines tr:first-child td:first-child'), `stutter-stalls.c:${line}`);
});

pageTest('a group has the report’s holder, target and origin', demo, async () => {
  const report = squeeze(run(GPROFCTL, 'report', '--rows', '0', 'demo.json'));
  const expected = [['look_up_in_cache', '.why', /thread cache/], ['ask_service', '.why', /org.libgprof.Example.Ask/], ['ask_service', '.origin', /^queued by run_later/]];
  for (const [callback, kind, pattern] of expected) {
    await page.click(`#groups button:has-text("callback ${callback}")`);
    const words = await text(`#paragraphs ${kind}`);
    assert.match(words, pattern);
    assert.ok(report.includes(words), words);
  }
});

pageTest('machinery is folded until it is asked for, and the application stands out', demo, async () => {
  await page.click('#groups button:has-text("ask_service")');
  const names = stack => stack.trim().split('\n').map(line => line.split(/ {2}| \[/)[0]).reverse();
  assert.deepEqual(names(await copyWith('#copy-stack')).slice(0, 3), ['main', 'ask_service', 'g_dbus_connection_call_sync']);
  const vividness = ([red, , blue]) => red - blue;
  assert.ok(vividness(await colourAt(0.3, 2)) > 2 * vividness(await colourAt(0.3, 3)));
  await page.click('text=All frames');
  assert.match(names(await copyWith('#copy-stack')).join(), /main,g_application_run,g_main_context_iteration,.*ask_service/);
});

pageTest('a search steps into folded machinery', demo, async () => {
  await page.click(MUTEX_GROUP);
  await page.fill('#search', 'g_main_context_iteration');
  await press('Enter');
  assert.match(await text('#status'), /^g_main_context_iteration /);
});

pageTest('a group is copied as Markdown, and a stack with its lines', demo, async () => {
  await page.click(MUTEX_GROUP);
  assert.match(await copyWith('#copy-group'),
    /^```text\nstutter: .*callback look_up_in_cache.*\n {2}signature 1\|mutex\|.*waiting for a mutex\n.*stutter-stalls.c:\d+\n.*```\n$/s);
  await clickAt('#flame', 0.3, 2.5 * ROW_HEIGHT);
  assert.match(await copyWith('#copy-stack'), /^look_up_in_cache {2}\S*stutter-stalls.c:\d+\nmain.*stutter.c:\d+\n$/);
});

pageTest('Next stays under the pointer', demo, async () => {
  const box = await page.locator('#next-marker').boundingBox();
  const captions = new Set();
  for (let i = 0; i < 4; i++) {
    await page.mouse.click(box.x + 5, box.y + 5);
    captions.add(await text('#range'));
    assert.deepEqual(await page.locator('#next-marker').boundingBox(), box);
  }
  assert.equal(captions.size, 4);
});

pageTest('every process’s ending is told, and a signal by its name', shell, async () => {
  assert.match(await text('#caveats'), /was killed by SIGKILL.*exited with status 3/s);
  assert.deepEqual((await text('#notes')).match(/exited with status \d|killed by \w+/g).sort(),
    ['exited with status 0', 'exited with status 3', 'killed by SIGKILL']);
});

const HOSTILE_SOURCE = '```` <img src=x onerror=window.injected=1> [a](b)';

function hostileStall() {
  const profile = run(WRITE_FIXTURE, 'full', 'gecko').replaceAll('redraw', `${HOSTILE_SOURCE}\\n\`\`\`\\n# a`);
  fs.writeFileSync(`${folder}/hostile.json`, profile);
  run(GPROFCTL, 'convert', 'hostile.json', '-o', 'hostileStall.html');
}

pageTest('a hostile source stays text in the verdict, and inside the Markdown’s fence', hostileStall, async () => {
  assert.ok((await text('#groups')).includes(HOSTILE_SOURCE));
  const lines = (await copyWith('#copy-group')).trim().split('\n');
  assert.ok(lines[1].includes(HOSTILE_SOURCE));
  assert.deepEqual(lines.filter(line => /^\s*[`#]/.test(line)), ['`````text', '`````']);
  assert.deepEqual(await page.evaluate(() => [window.injected, document.images.length]), [undefined, 0]);
});
