// Moving between the page's views. tests/support/gprof-fixtures.h gives the expected times.
import assert from 'node:assert/strict';
import {readTable} from './browser.mjs';
import {ROW_HEIGHT, clickAt, copyWith, drag, hottest, moveTo, page, pageTest, press, readView} from './flamegraph-page.mjs';
import {text, tooltipAt} from './flamegraph-page.mjs';

const WORKER = {label: 'worker (101) · 45 ms CPU'};
/** @param {string} id */
const readRows = id => page.$$eval(`#${id} tr`, rows => rows.map(row => [...row.cells].map(cell => cell.textContent).join(' ')));
/** @param {string} name */
const rowOf = name => `#hottest td:text-is("${name}")`;

pageTest('the table and Inverted follow the zoom, which is still there afterwards', 'full', async () => {
  await clickAt('#flame', 0.1, 2.5 * ROW_HEIGHT);
  assert.deepEqual(await readTable(page), [['blend_pixel', 50, 50], ['on_draw', 20, 70]]);
  await page.click('text=Inverted');
  assert.equal(await text('#status'), 'Inside on_draw 70 ms (100.0%)');
  assert.deepEqual([(await tooltipAt(0.1, 1))[0], (await tooltipAt(0.9, 1))[0]], ['blend_pixel', 'on_draw']);
  await clickAt('#flame', 0.9, 1.5 * ROW_HEIGHT);
  assert.deepEqual(await readTable(page), [['on_draw', 20, 20]]);
  await page.click('text=Top down');
  assert.equal(await text('#status'), 'on_draw 70 ms (35.4%)');
});

pageTest('recursion is folded, with a switch', 'full', async () => {
  const countWalks = async () => {
    await page.fill('#search', 'measure');
    await press('Enter');
    return (await copyWith('#copy-stack')).match(/^walk /gm).length;
  };
  assert.equal(await countWalks(), 1);
  await page.click('text=All frames');
  assert.equal(await countWalks(), 3);
});

pageTest('a function’s view merges its call sites, and counts recursion once', 'full', async () => {
  await page.click(rowOf('walk'));
  assert.deepEqual(await readRows('callers'), ['layout 12 ms', '[truncated] 2 ms']);
  assert.deepEqual(await readRows('callees'), ['(self) 2 ms', 'measure 12 ms']);
  await page.click('#callees td:text-is("measure")');
  assert.deepEqual(await readRows('callers'), ['walk 12 ms']);
  await page.click(rowOf('on_draw'));
  assert.deepEqual(await readRows('callees'), ['(self) 20 ms', 'blend_pixel 50 ms']);
  assert.match((await readRows('lines')).join(), /^draw.c:\d+ \d+ ms/);
});

pageTest('a search trims, filters, steps, and says where else its matches are', 'full', async () => {
  await page.fill('#search', '  init ');
  assert.deepEqual(await hottest(9), [['init [hash.c]', 10], ['init [draw.c]', 5]]);
  await press('Enter');
  assert.equal(await text('#status'), 'init [hash.c] 10 ms (5.1%)');
  await page.click('#next-match');
  assert.equal(await text('#status'), 'init [draw.c] 5 ms (2.5%)');
  assert.match(await text('#matches'), /place 2 of 2$/);
  await page.fill('#search', 'blend');
  assert.equal(await text('#matches'), 'Only outside the zoom');
  await page.fill('#search', 'blocked in');
  assert.equal(await text('#matches'), 'Only in wall time');
  await page.selectOption('#thread', WORKER);
  assert.equal(await text('#matches'), 'Only in another thread’s wall time');
  await page.fill('#search', 'blend');
  assert.equal(await text('#matches'), 'Only in another thread');
});

pageTest('each busy thread has a track, with its states and markers', 'full', async () => {
  const describe = async (fraction, y) => {
    await moveTo('#strip', fraction, y);
    return text('#tooltip');
  };
  assert.match(await describe(0.3, 45), /^demo-app \(100\) at .*\nStall, 12[01] ms/s);
  assert.match(await describe(0.2, 69), /^worker \(101\) at/);
  const colours = await page.$eval('#strip', canvas =>
    new Set(new Uint32Array(canvas.getContext('2d').getImageData(0, 52, canvas.width, 1).data.buffer)).values().toArray());
  // Running and blocked in page.css, as the canvas stores them.
  assert.ok(colours.includes(0xff4ea0f2) && colours.includes(0xffeeb37d));
  await clickAt('#strip', 0.2, 69);
  assert.equal((await readView())[0], WORKER.label);
});

pageTest('reload and Back keep the view, and controls and graph agree', 'full', async () => {
  const first = await readView();
  await page.selectOption('#thread', WORKER);
  const ofWorker = await readView();
  await drag(0.05, 0.9);
  await press('w', 'ArrowDown', 'Enter', 'i', '/', 'h');
  const deep = await readView();
  await page.reload();
  assert.deepEqual(await readView(), deep);
  await page.evaluate(() => new Promise(resolve => {
    addEventListener('popstate', () => resolve());
    history.go(-5);
  }));
  assert.deepEqual(await readView(), ofWorker);
  await page.goto('about:blank');
  // Firefox restores the page without loading it, for which goBack() would wait.
  await page.evaluate(() => void setTimeout(() => history.back()));
  await page.waitForFunction(() => document.querySelector('#status')?.textContent);
  assert.deepEqual(await readView(), ofWorker);
  assert.notDeepEqual(ofWorker, first);
});

pageTest('an address that names nothing gives the first view', 'full', async () => {
  const first = await readView();
  await page.goto(`${page.url()}#thread=99&mark=-7&group=length&func=1.5&range=5_x&zoom=a&time=%zz&__proto__=1`);
  await page.reload();
  assert.deepEqual(await readView(), first);
});

pageTest('Show all, after a stall and a range, is the first view', 'full', async () => {
  const first = await readView();
  await clickAt('#strip', 0.3, 22);
  await drag(0.1, 0.2);
  await page.click('#clear-range');
  assert.deepEqual(await readView(), first);
});

pageTest('another thread during a stall has a caption that says so', 'full', async () => {
  await clickAt('#strip', 0.3, 22);
  await page.selectOption('#thread', WORKER);
  assert.match(await text('#range'), /^worker \(101\), during: Stall of 12[01] ms at 0.03 s$/);
});

pageTest('a row of a comparison stays under the pointer', 'comparison', async () => {
  const box = await page.locator(rowOf('cache')).boundingBox();
  for (const isOpen of [true, false]) {
    await page.mouse.click(box.x + 5, box.y + 5);
    assert.equal(await page.isVisible('#function'), isOpen);
    assert.deepEqual(await page.locator(rowOf('cache')).boundingBox(), box);
  }
});

pageTest('a narrow window cuts nothing off', 'full', async () => {
  await page.setViewportSize({width: 700, height: 800});
  await page.click('#next-marker');
  await page.click(rowOf('on_draw'));
  const parts = '#hottest, .legend, #range, #status, #facts, #verdict, #paragraphs, #flame, #relatives, nav > :not([hidden])';
  assert.deepEqual(await page.$$eval(parts, all => all.filter(part => {
    const {width, height, right} = part.getBoundingClientRect();
    return width * height === 0 || right > innerWidth || part.scrollWidth > part.clientWidth + 1;
  }).map(part => part.id)), []);
});

pageTest('the keyboard alone reaches groups, ranges, rows and lines, and its focus shows', 'full', async () => {
  const tabTo = async selector => {
    for (let i = 0; i < 60; i++) {
      await press('Tab');
      const [isThere, outline] = await page.evaluate(wanted =>
        [document.activeElement.matches(wanted), getComputedStyle(document.activeElement).outlineStyle], selector);
      if (isThere) return assert.equal(outline, 'solid', selector);
    }
    assert.fail(`Tab does not reach ${selector}`);
  };
  await tabTo('#groups button');
  await press('Enter');
  assert.match(await text('#range'), /^Group 1/);
  await tabTo('.line');
  await tabTo('#strip');
  await press('Escape', 'ArrowRight', 'ArrowRight', 'Shift+ArrowRight');
  assert.equal(await text('#range'), '8 ms from 0.004 s to 0.012 s');
  await press('Escape');
  await tabTo('#flame');
  await tabTo('#hottest tbody tr');
  await press('ArrowDown', 'Enter');
  assert.match(await text('#function-name'), /^parse_file/);
  await press('Shift+Tab', 'Shift+Tab', 'Shift+Tab', 'Shift+Tab', 'Shift+Tab', 'Shift+Tab', 'Shift+Tab');
  await tabTo('#lines tr');
});

pageTest('hostile names stay text in the address, the function’s view and the clipboard', 'hostile', async () => {
  const name = '<img src=x onerror="window.injected=1">&amp;';
  await page.fill('#search', name);
  await press('Enter');
  await page.click('#show-function');
  assert.match(new URL(page.url()).hash, /^#[\w%+=&.*-]+$/);
  await page.reload();
  assert.equal(await page.inputValue('#search'), name);
  assert.equal(await text('#function-name b'), name);
  assert.ok((await copyWith('#copy-stack')).startsWith(name));
  await page.fill('#search', 'semicolon');
  await press('Enter');
  assert.match(await copyWith('#copy-stack'), /^line\P{Cc}+semicolon 12\P{Cc}*\n$/u);
  assert.deepEqual(await page.evaluate(() => [window.injected, document.images.length]), [undefined, 0]);
});
