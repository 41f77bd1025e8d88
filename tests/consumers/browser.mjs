import {execSync} from 'node:child_process';
import {createRequire} from 'node:module';

export const require = createRequire(import.meta.url);

// The system's Chromium, headless and unable to resolve any host.
export function launchBrowser() {
  return require('playwright-core').chromium.launch({
    executablePath: execSync('command -v chromium', {encoding: 'utf8'}).trim(),
    args: ['--disable-gpu', '--enable-unsafe-swiftshader', '--host-resolver-rules=MAP * ~NOTFOUND'],
  });
}

// The flame graph page's table, as rows of a name, self time and total time in milliseconds.
export function readTable(page) {
  return page.$$eval('#hottest tbody tr', rows =>
    rows.map(({cells: [name, ...times]}) => [name.textContent, ...times.map(cell => parseFloat(cell.title))]));
}
