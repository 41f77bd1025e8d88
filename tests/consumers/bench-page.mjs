// Usage: bench-page.mjs [--quick] [PAGE…]
// How long the flame graph page takes from its address to the first frame after it has answered a key.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import {pathToFileURL} from 'node:url';
import {launchBrowser} from './browser.mjs';

const args = process.argv.slice(2);
const rounds = args.includes('--quick') ? 1 : 5;
const folder = fs.mkdtempSync(`${os.tmpdir()}/gprof-bench-`);

/** @param {string} fixture */
function writePage(fixture) {
  const writer = `${process.env.GPROF_TEST_BUILD_DIR}/tests/support/write-fixture`;
  fs.writeFileSync(`${folder}/${fixture}.html`, execFileSync(writer, [fixture, 'flamegraph'], {maxBuffer: 1e9}));
  return `${folder}/${fixture}.html`;
}

const cases = [
  {name: 'an empty profile', file: writePage('empty')},
  {name: 'an application, 10,000 samples', file: writePage('application'), aim: 1000},
  {name: 'a full default ring, 330,000 samples', file: writePage('ring'), aim: 3000},
  ...args.filter(arg => arg !== '--quick').map(file => ({name: file, file})),
];
const browser = await launchBrowser();
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(100000);
  await page.addInitScript(() => addEventListener('load', () => {
    document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'w', bubbles: true}));
    window.usable = new Promise(resolve => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));
  }));
  console.log('The flame graph page: time until it is usable');
  for (const {name, file, aim} of cases) {
    const times = [];
    for (let i = 0; i < rounds; i++) {
      await page.goto(pathToFileURL(file).href);
      times.push(Math.round(await page.evaluate(() => window.usable)));
      assert.match(await page.evaluate(() => location.hash), /time=wall/);
    }
    const median = times.sort((a, b) => a - b)[rounds >> 1];
    console.log(`  ${name} (${(fs.statSync(file).size / 1e6).toFixed(1)} MB): ${median} ms (${times[0]} to ${times.at(-1)})` +
      (aim ? `, aim ${aim} ms: ${median <= aim ? 'met' : 'MISSED'}` : ''));
  }
} finally {
  await browser.close();
  fs.rmSync(folder, {recursive: true});
}
