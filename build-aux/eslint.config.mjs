// ESLint's recommended rules. Its packages are where build-aux/install-consumers put them, which NODE_PATH names.

import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
const globals = require("globals");
const gjs = { ARGV: "readonly", imports: "readonly", log: "readonly", print: "readonly", printerr: "readonly" };

export default [
  require("@eslint/js").configs.recommended,
  { files: ["exporters/**"], languageOptions: { globals: globals.browser } },
  // Browser tests run in Node and pass functions to the page; other tests are programs for GJS.
  { ignores: ["exporters/**"], languageOptions: { globals: { ...globals.browser, ...globals.node, ...gjs } } },
];
