// Elements, colours and numbers. A profile's text reaches the page only as text nodes or on a canvas.

/** @param {string} id */
export const byId = id => document.getElementById(id);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} [properties] @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const themeStyle = getComputedStyle(document.documentElement);
/** @type {Map<string, string>} */
const themeValues = new Map();

/** @param {string} name */
export function themed(name) {
  if (!themeValues.has(name)) themeValues.set(name, themeStyle.getPropertyValue(`--${name}`).trim());
  return themeValues.get(name);
}

/** @param {boolean} isDark */
export function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
  themeValues.clear();
}

/**
 * Clears CANVAS and returns a context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function beginDrawing(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext('2d');
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = '12px system-ui, sans-serif';
  context.textBaseline = 'middle';
  return context;
}

/** @param {string} id @param {string} subject @param {string} rest */
export const showCaption = (id, subject, rest) => byId(id).replaceChildren(element('b', {}, subject), rest);

/** @param {string} id @param {string[][]} entries */
export function showLegend(id, entries) {
  byId(id).replaceChildren(...entries.map(([label, colour]) => {
    const swatch = element('i');
    swatch.style.background = colour;
    return element('span', {}, swatch, label);
  }));
}

/** @param {MouseEvent} event @param {?string[]} lines */
export function showTooltip(event, lines) {
  const tooltip = byId('tooltip');
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.filter(Boolean).map(line => element('div', {}, line)));
  tooltip.style.left = '0';
  const {offsetWidth, offsetHeight} = tooltip;
  const below = event.clientY + 18;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - offsetWidth - 20))}px`;
  tooltip.style.top = `${below + offsetHeight < innerHeight ? below : event.clientY - offsetHeight - 10}px`;
}

/** @param {string} text */
export async function copyText(text) {
  const notice = byId('notice');
  try {
    await navigator.clipboard.writeText(text);
    notice.textContent = 'Copied';
  } catch {
    notice.textContent = 'The browser does not let this page copy';
  }
  setTimeout(() => notice.replaceChildren(), 2500);
}

export const hideTooltip = () => showTooltip(null, null);

/** @type {[number, string][]} */
const TIME_UNITS = [[3600e6, 'h'], [1e6, 's'], [1e3, 'ms'], [1, 'µs']];
/** @type {[number, string][]} */
export const BYTE_UNITS = [[2 ** 30, 'GiB'], [2 ** 20, 'MiB'], [2 ** 10, 'KiB'], [1, 'bytes']];

/** @param {[number, string][]} units @param {number} value */
export function formatIn(units, value) {
  const [size, name] = units.find(([least]) => Math.abs(value) >= least) ?? units.at(-1);
  return `${Number((value / size).toPrecision(Math.abs(value / size) < 999.5 ? 3 : 4))} ${name}`;
}

/** @param {number} time */
export const formatTime = time => Math.abs(time) < 0.0005 ? '0' : formatIn(TIME_UNITS, time);
/** @param {number} time */
export const formatMoment = time => `${Number((time / 1e6).toFixed(4))} s`;
/** @param {number} part @param {number} whole */
export const formatShare = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
/** @param {number} count @param {string} noun @param {string} plural */
export const formatCount = (count, noun, plural = `${noun}s`) =>
  `${count.toLocaleString('en')} ${count === 1 ? noun : plural}`;
