// The graph, with its root on top. The canvas stays in view and draws only the rows that are scrolled to.

const ROW_HEIGHT = 21;
const LEAST_BOX_WIDTH = 0.5;
const SLOWER_HUE = 4;
const FASTER_HUE = 214;

function hashText(text) {
  let hash = 7;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1) >>> 3;
  return hash;
}

// CHANGE runs from -1, all gone, to 1, all new.
function changeColour(change) {
  const strength = Math.min(1, Math.abs(change) * 1.5) ** 0.6;
  const lightness = themed('unchanged-lightness') * (1 - strength) + themed('box-lightness') * 0.95 * strength;
  return `hsl(${change > 0 ? SLOWER_HUE : FASTER_HUE} ${strength * themed('box-saturation')}% ${lightness}%)`;
}

// Code is warm, with a similar hue throughout a library; waits are cool, as on the time line.
function boxColour(box) {
  if (isComparison) return changeColour((box.after - box.before) / Math.max(box.after, box.before));
  if (box.func < 0) return themed('line');
  const func = functions[box.func];
  if (func.kind !== 'native') return themed(func.kind);
  func.hue ??= 14 + hashText(func.library) % 34 + hashText(func.name) % 7;
  func.tint ??= hashText(func.name) % 9 - 4;
  return `hsl(${func.hue} ${themed('box-saturation')}% ${Number(themed('box-lightness')) + func.tint}%)`;
}

class Flame {
  #canvas = byId('flame');
  #scroller = byId('scroller');
  #rows = [];
  #selection;
  #widths;
  #root;
  #zoomed;
  #focused;
  #hovered;
  #matched;

  constructor() {
    this.#scroller.addEventListener('scroll', () => this.#draw());
    this.#canvas.addEventListener('pointermove', event => this.#hover(event, this.#boxAt(event)));
    this.#canvas.addEventListener('pointerleave', event => this.#hover(event, null));
    this.#canvas.addEventListener('click', event => this.zoom(this.#boxAt(event) ?? this.#zoomed));
    byId('reset-zoom').addEventListener('click', () => this.zoom());
  }

  get isZoomed() {
    return this.#zoomed !== this.#root;
  }

  // Keeps the zoom as far as the new tree has the same path.
  show(selection, isInverted, widths) {
    const path = [];
    for (let box = this.#zoomed; box?.parent && box.isInverted === isInverted; box = box.parent) path.unshift(box.func);
    this.#selection = selection;
    this.#widths = widths;
    let box = this.#root = selection.root(isInverted);
    for (const func of path) {
      const child = this.#children(box).find(candidate => candidate.func === func);
      if (!child) break;
      box = child;
    }
    this.zoom(box);
  }

  highlight(matched) {
    this.#matched = matched;
    this.#draw();
  }

  zoom(box = this.#root) {
    if (box.nMerged) box = box.parent;
    this.#zoomed = box;
    this.#hovered = null;
    byId('reset-zoom').hidden = !this.isZoomed;
    hideTooltip();
    this.layOut();
    this.#focus(box);
  }

  // Returns whether KEY means anything here.
  press(key) {
    const box = this.#focused;
    const row = this.#rows[box.depth] ?? [];
    const place = row.findIndex(cell => cell.box === box);
    const targets = {
      ArrowUp: box.parent,
      ArrowDown: this.#rows[box.depth + 1]?.find(cell => cell.box.parent === box)?.box,
      ArrowLeft: row[place - 1]?.box,
      ArrowRight: row[place + 1]?.box,
    };
    if (key === 'Enter') this.zoom(box);
    else if (key in targets) this.#focus(targets[key] ?? box);
    else return false;
    return true;
  }

  layOut() {
    const fullWidth = this.#scroller.clientWidth;
    const scale = fullWidth / this.#size(this.#zoomed);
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

  // Those that are too narrow to draw share one box, or their time would look like the parent's own.
  #layOutChildren({box: parent, x}, scale) {
    const cells = [];
    const rest = {func: -1, parent, depth: parent.depth + 1, before: 0, after: 0, children: [], nMerged: 0};
    const place = box => {
      const width = this.#size(box) * scale;
      if (width < LEAST_BOX_WIDTH) return false;
      cells.push({box, x, width});
      x += width;
      return true;
    };
    for (const child of this.#children(parent)) {
      if (place(child)) continue;
      rest.before += child.before;
      rest.after += child.after;
      rest.nMerged++;
    }
    place(rest);
    return cells;
  }

  #size(box) {
    return this.#widths === 'both' ? box.before + box.after : box[this.#widths];
  }

  #children(box) {
    return this.#selection.children(box).filter(child => this.#size(child) > 0);
  }

  #name(box) {
    if (box.nMerged) return formatCount(box.nMerged, 'narrow box', 'narrow boxes');
    return box.func < 0 ? 'All' : functions[box.func].name;
  }

  #focus(box) {
    const top = box.depth * ROW_HEIGHT;
    const {scrollTop, clientHeight} = this.#scroller;
    const isOutOfView = top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight;
    if (isOutOfView) this.#scroller.scrollTop = top - clientHeight / 3;
    this.#focused = box;
    showCaption('status', this.#name(box), ` ${describeTime(box, this.#root)}`);
    this.#draw();
  }

  #boxAt({offsetX, offsetY}) {
    const row = this.#rows[Math.floor((offsetY + this.#scroller.scrollTop) / ROW_HEIGHT)];
    return row?.find(({x, width}) => offsetX >= x && offsetX < x + width)?.box;
  }

  #hover(event, box) {
    showTooltip(event, box && this.#describe(box));
    if (box === this.#hovered) return;
    this.#hovered = box;
    this.#canvas.style.cursor = box ? 'pointer' : '';
    this.#draw();
  }

  #describe(box) {
    const {library, file, line} = functions[box.func] ?? {};
    const {before, after} = this.#selection;
    const own = box.isInverted || box.func < 0 ? null : {before: before.self[box.node], after: after.self[box.node]};
    return [
      this.#name(box),
      [library, file && (line ? `${file}:${line}` : file)].filter(Boolean).join(' · '),
      `${box.isInverted && box.depth === 1 ? 'Self' : 'Total'} ${describeTime(box, this.#root)}`,
      own && `Self ${describeTime(own, this.#root)}`,
    ];
  }

  #draw() {
    const context = beginDrawing(this.#canvas);
    const {scrollTop, clientHeight, clientWidth} = this.#scroller;
    if (this.#rows.length === 0) {
      context.fillStyle = themed('dim');
      context.textAlign = 'center';
      context.fillText(threads.some(thread => thread.samples.length > 0)
        ? 'No time in this selection. Try wall time, another thread or a wider range.'
        : 'This profile has no samples.', clientWidth / 2, 60);
    }
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT));
    for (const row of this.#rows.slice(first, first + clientHeight / ROW_HEIGHT + 2)) {
      for (const cell of row) this.#drawCell(context, cell, cell.box.depth * ROW_HEIGHT - scrollTop);
    }
  }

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
    let name = this.#name(box).slice(0, room / 3);
    let used = context.measureText(name).width;
    while (used > room && name.length > 1) {
      name = `${name.slice(0, Math.min(name.length - 2, name.length * room / used))}…`;
      used = context.measureText(name).width;
    }
    context.fillText(name, x + 5, y + ROW_HEIGHT / 2);

    const time = isComparison ? formatChange(box.after - box.before) : formatTime(box.after);
    const timeWidth = context.measureText(time).width;
    context.globalAlpha = 0.7;
    if (used + timeWidth + 12 < room) context.fillText(time, x + width - timeWidth - 6, y + ROW_HEIGHT / 2);
  }
}
