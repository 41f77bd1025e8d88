// The one browser that the flame graph's tests share, and what a person does in it.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import {after, test} from 'node:test';
import {launchBrowser, readTable} from './browser.mjs';

export const ROW_HEIGHT = 21;
export const BUILD_DIR = process.env.GPROF_TEST_BUILD_DIR;
export const folder = fs.mkdtempSync(`${os.tmpdir()}/gprof-test-`);
const WINDOW = {width: 1280, height: 1100};
const browser = await launchBrowser();
const context = await browser.newContext({viewport: WINDOW});
export const page = await context.newPage();
page.setDefaultTimeout(100000);
let problems = [];
page.on('pageerror', error => problems.push(error.message));
page.on('console', message => message.type() === 'error' && problems.push(message.text()));
page.on('request', request => request.isNavigationRequest() || problems.push(`fetched ${request.url()}`));

after(async () => {
  await browser.close();
  fs.rmSync(folder, {recursive: true});
});

/** @param {string} program @param {...string} args */
export const run = (program, ...args) =>
  execFileSync(program, args, {cwd: folder, encoding: 'utf8', maxBuffer: 1e9, stdio: 'pipe', timeout: 200000});
export const GPROFCTL = `${BUILD_DIR}/gather/tools/cli/gprofctl`;
export const WRITE_FIXTURE = `${BUILD_DIR}/tests/support/write-fixture`;

/**
 * @param {string} name
 * @param {string | (() => void)} source A fixture's name, or a function that writes the page of its own name.
 * @param {() => Promise<void>} use
 */
export function pageTest(name, source, use) {
  test(name, async () => {
    const file = `${folder}/${source.name ?? source}.html`;
    if (!fs.existsSync(file)) {
      if (typeof source === 'string') fs.writeFileSync(file, run(WRITE_FIXTURE, source, 'flamegraph'));
      else source();
    }
    problems = [];
    if (page.viewportSize().width !== WINDOW.width) await page.setViewportSize(WINDOW);
    await page.goto(`file://${file}`);
    await use();
    assert.deepEqual(problems, []);
  });
}

/** @param {string} selector */
export const text = selector => page.innerText(selector);
/** @param {...string} keys */
export const press = async (...keys) => {
  for (const key of keys) await page.keyboard.press(key);
};
/** @param {number} count */
export const hottest = async count => (await readTable(page)).slice(0, count).map(row => row.slice(0, 2));

/** @param {string} selector @param {number} fraction @param {number} y */
export async function moveTo(selector, fraction, y) {
  const box = await page.locator(selector).boundingBox();
  await page.mouse.move(box.x + box.width * fraction, box.y + y);
}

/** @param {string} selector @param {number} fraction @param {number} y */
export async function clickAt(selector, fraction, y) {
  await moveTo(selector, fraction, y);
  await page.mouse.down();
  await page.mouse.up();
}

/** @param {number} fraction @param {number} depth */
export async function tooltipAt(fraction, depth) {
  await moveTo('#flame', fraction, (depth + 0.5) * ROW_HEIGHT);
  return (await text('#tooltip')).split('\n');
}

/** @param {number} fraction @param {number} depth */
export const colourAt = (fraction, depth) => page.$eval('#flame', (canvas, [x, y]) =>
  [...canvas.getContext('2d').getImageData(canvas.width * x, y, 1, 1).data], [fraction, depth * ROW_HEIGHT + 2]);

/** @param {number} from @param {number} to Fractions of the time line. */
export async function drag(from, to) {
  await moveTo('#strip', from, 50);
  await page.mouse.down();
  await moveTo('#strip', to, 50);
  await page.mouse.up();
}

/** @param {string} selector Presses that button, and pastes into a field. */
export async function copyWith(selector) {
  await page.$eval('#notice', notice => notice.replaceChildren());
  await page.click(selector);
  await page.waitForSelector('#notice:text-is("Copied")');
  await page.evaluate(() => document.body
    .appendChild(Object.assign(document.createElement('textarea'), {style: 'position: fixed; top: 0'})).focus());
  await press('Control+v');
  return page.$eval('textarea', field => {
    field.remove();
    return field.value;
  });
}

/** Every control's choice, and the captions. */
export const readView = () => page.evaluate(() => [
  document.querySelector('#thread').selectedOptions[0].text,
  document.querySelector('#search').value,
  ...[...document.querySelectorAll('[aria-pressed=true], #range, #status, #hottest')].map(each => each.textContent),
]);
