import {execSync} from 'node:child_process';
import {createRequire} from 'node:module';

export const require = createRequire(import.meta.url);

const findProgram = name => execSync(`command -v ${name}`, {encoding: 'utf8'}).trim();

// The system's Chromium, or with GPROF_TEST_FIREFOX that command, headless and unable to resolve any host.
export function launchBrowser() {
  const {chromium, firefox} = require('playwright-core');
  if (process.env.GPROF_TEST_FIREFOX) {
    return firefox.launch({
      channel: 'moz-firefox',
      executablePath: findProgram(process.env.GPROF_TEST_FIREFOX),
      firefoxUserPrefs: {'network.dns.disabled': true},
    });
  }
  return chromium.launch({
    executablePath: findProgram('chromium'),
    args: ['--disable-gpu', '--enable-unsafe-swiftshader', '--host-resolver-rules=MAP * ~NOTFOUND'],
  });
}

// The flame graph page's table, as rows of a name, self time and total time in milliseconds.
export function readTable(page) {
  return page.$$eval('#hottest tbody tr', rows =>
    rows.map(({cells: [name, ...times]}) => [name.textContent, ...times.map(cell => parseFloat(cell.title))]));
}
