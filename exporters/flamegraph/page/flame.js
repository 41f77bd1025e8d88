// The graph, with its root on top. The canvas stays in view and draws only the rows that are scrolled to.

import {listBoxesTo} from './boxes.js';
import {boxColour} from './colours.js';
import {formatAmount, formatChange, showsMemory} from './measure.js';
import {functions, isComparison, threads} from './profile.js';
import {describeTime} from './selection.js';
import {beginDrawing, byId, hideTooltip, showCaption, showTooltip, themed} from './util.js';

/**
 * @typedef {import('./boxes.js').Box} Box
 * @typedef {{box: Box, x: number, width: number}} Cell
 */

const ROW_HEIGHT = 21;
const LEAST_BOX_WIDTH = 0.5;
const MERGED_PARTS = 8;

export class Flame {
  #canvas = /** @type {HTMLCanvasElement} */ (byId('flame'));
  #scroller = byId('scroller');
  #zoom;
  /** @type {Cell[][]} */
  #rows = [];
  /** @type {import('./boxes.js').Boxes} */
  #boxes;
  /** @type {Box} */
  #zoomed;
  /** @type {Box} */
  #focused;
  /** @type {?Box} */
  #hovered;
  /** @type {?string[]} */
  #tooltip;
  /** @type {?boolean[]} */
  #matched;

  /** @param {(path: number[]) => void} zoom */
  constructor(zoom) {
    this.#zoom = (/** @type {Box} */ box) => box && zoom(listBoxesTo(box).map(each => each.func));
    this.#scroller.addEventListener('scroll', () => this.#draw());
    this.#canvas.addEventListener('pointermove', event => this.#hover(event, this.#boxAt(event)));
    this.#canvas.addEventListener('pointerleave', event => this.#hover(event, null));
    this.#canvas.addEventListener('click', event => this.#zoom(this.#boxAt(event)));
  }

  get focusedFunction() {
    return this.#focused.func;
  }

  /** @param {import('./boxes.js').Boxes} boxes @param {Box} zoomed */
  show(boxes, zoomed) {
    this.#boxes = boxes;
    this.#zoomed = zoomed;
    this.#hovered = this.#tooltip = null;
    hideTooltip();
    this.layOut();
    this.#focus(zoomed);
  }

  /** @param {?boolean[]} matched */
  highlight(matched) {
    this.#matched = matched;
    this.#draw();
  }

  // The stack of the focused box, innermost first. At the root, that of the widest boxes.
  describeStack() {
    let last = this.#focused;
    if (!last.parent) while (this.#boxes.children(last).length > 0) [last] = this.#boxes.children(last);
    const path = listBoxesTo(last).filter(box => box.func >= 0);
    return (this.#boxes.isInverted ? path : path.reverse()).map(box => {
      const {name, library, file} = functions[box.func], line = this.#boxes.findLine(box);
      return `${[name, line ? `${file}:${line}` : library].filter(Boolean).join('  ')}\n`;
    }).join('');
  }

  /**
   * Returns whether KEY means anything here.
   * @param {string} key
   */
  press(key) {
    const box = this.#focused;
    const row = this.#rows[box.depth] ?? [];
    const place = row.findIndex(cell => cell.box.parent === box.parent && cell.box.func === box.func);
    /** @type {Record<string, Box>} */
    const targets = {
      ArrowUp: box.parent,
      ArrowDown: this.#rows[box.depth + 1]?.find(cell => cell.box.parent === box)?.box,
      ArrowLeft: row[place - 1]?.box,
      ArrowRight: row[place + 1]?.box,
    };
    if (key === 'Enter') this.#zoom(box);
    else if (key in targets) this.#focus(targets[key] ?? box);
    else return false;
    this.#canvas.focus({preventScroll: true});
    return true;
  }

  layOut() {
    const fullWidth = this.#scroller.clientWidth;
    const scale = fullWidth / this.#boxes.size(this.#zoomed);
    this.#rows = [];
    if (Number.isFinite(scale)) {
      for (let box = this.#zoomed; box; box = box.parent) this.#rows[box.depth] = [{box, x: 0, width: fullWidth}];
    }
    for (let row = this.#rows.at(-1); row?.length > 0;) {
      row = row.flatMap(cell => this.#layOutChildren(cell, scale));
      this.#rows.push(row);
    }
    byId('extent').style.height = `${(this.#rows.length - 1) * ROW_HEIGHT}px`;
    this.#canvas.style.height = `${this.#scroller.clientHeight}px`;
    this.#draw();
  }

  /**
   * Those that are too narrow to draw share one box, or their time would look like the parent's own.
   * @param {Cell} cell @param {number} scale
   */
  #layOutChildren({box: parent, x}, scale) {
    if (parent.merged && parent !== this.#zoomed) return [];
    const isWide = (/** @type {Box} */ box) => this.#boxes.size(box) * scale >= LEAST_BOX_WIDTH;
    const children = this.#boxes.children(parent), shown = children.filter(isWide);
    // Where a zoom was not enough to part them, there are several boxes, so that the next zoom gets further.
    const count = Math.ceil((children.length - shown.length) / (parent.merged ? MERGED_PARTS : 1));
    for (let i = shown.length; i < children.length; i += count) shown.push(this.#boxes.merge(parent, i, count));
    return shown.filter(isWide).map(box => {
      const cell = {box, x, width: this.#boxes.size(box) * scale};
      x += cell.width;
      return cell;
    });
  }

  /** @param {Box} box */
  #focus(box) {
    const top = box.depth * ROW_HEIGHT;
    const {scrollTop, clientHeight} = this.#scroller;
    const isOutOfView = top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight;
    if (isOutOfView) this.#scroller.scrollTop = top - clientHeight / 3;
    this.#focused = box;
    showCaption('status', this.#boxes.name(box), ` ${describeTime(box, this.#boxes.root)}`);
    this.#draw();
  }

  /** @param {MouseEvent} event */
  #boxAt({offsetX, offsetY}) {
    const row = this.#rows[Math.floor((offsetY + this.#scroller.scrollTop) / ROW_HEIGHT)];
    return row?.find(({x, width}) => offsetX >= x && offsetX < x + width)?.box;
  }

  /** @param {MouseEvent} event @param {Box} box */
  #hover(event, box) {
    if (box !== this.#hovered) this.#tooltip = box && this.#describe(box);
    showTooltip(event, this.#tooltip);
    if (box === this.#hovered) return;
    this.#hovered = box;
    this.#canvas.style.cursor = box ? 'pointer' : '';
    this.#draw();
  }

  /** @param {Box} box */
  #describe(box) {
    const {library, file, line} = functions[box.func] ?? {};
    const {isInverted} = this.#boxes;
    const own = isInverted || box.func < 0 ? null : this.#boxes.selfTime(box);
    const hotLine = this.#boxes.findLine(box);
    return [
      this.#boxes.name(box),
      [library, file && (line ? `${file}:${line}` : file)].filter(Boolean).join(' · '),
      `${isInverted && box.depth === 1 && !box.merged ? 'Self' : 'Total'} ${describeTime(box, this.#boxes.root)}`,
      own && `Self ${describeTime(own, this.#boxes.root)}`,
      hotLine > 0 && `Most of it at line ${hotLine}`,
    ];
  }

  #draw() {
    const context = beginDrawing(this.#canvas);
    const {scrollTop, clientHeight, clientWidth} = this.#scroller;
    if (this.#rows.length === 0) {
      context.fillStyle = themed('dim');
      context.textAlign = 'center';
      context.fillText(showsMemory() ? 'The heap has none of this.' : threads.some(thread => thread.samples.length > 0)
        ? 'No time in this selection. Try wall time, another thread or a wider range.'
        : 'This profile has no samples.', clientWidth / 2, 60);
    }
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT));
    for (const row of this.#rows.slice(first, first + clientHeight / ROW_HEIGHT + 2)) {
      for (const cell of row) this.#drawCell(context, cell, cell.box.depth * ROW_HEIGHT - scrollTop);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {Cell} cell @param {number} y */
  #drawCell(context, {box, x, width}, y) {
    const isMatch = this.#matched?.[box.func];
    const inner = width > 2 ? width - 1 : width;
    context.globalAlpha = !isMatch && (this.#matched || box.depth < this.#zoomed.depth) ? 0.5 : 1;
    context.fillStyle = isMatch ? themed('match') : boxColour(box);
    context.fillRect(x, y, inner, ROW_HEIGHT - 1);
    context.globalAlpha = 1;
    context.fillStyle = context.strokeStyle = themed('text');
    if (box === this.#hovered || (box === this.#focused && box.depth > 0)) {
      context.strokeRect(x + 0.5, y + 0.5, inner - 1, ROW_HEIGHT - 2);
    }
    if (width < 28) return;

    const room = width - 10;
    let name = this.#boxes.name(box).slice(0, room / 3);
    let used = context.measureText(name).width;
    while (used > room && name.length > 1) {
      name = `${name.slice(0, Math.min(name.length - 2, name.length * room / used))}…`;
      used = context.measureText(name).width;
    }
    context.fillText(name, x + 5, y + ROW_HEIGHT / 2);

    const time = isComparison ? formatChange(box.after - box.before) : formatAmount(box.after);
    const timeWidth = context.measureText(time).width;
    context.globalAlpha = 0.7;
    if (used + timeWidth + 12 < room) context.fillText(time, x + width - timeWidth - 6, y + ROW_HEIGHT / 2);
  }
}
