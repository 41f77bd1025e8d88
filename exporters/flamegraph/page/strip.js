// The time line: an axis, lanes of stalls and of late frames, and what the chosen threads were doing.

const AXIS_HEIGHT = 18;
const LANE_HEIGHT = markers.length > 0 ? 9 : 0;
const LEAST_MARKER_WIDTH = 3;
const CLICK_SLACK = 3;

const isStall = marker => marker.kind === 'stall';
const nameMarker = marker => `${isStall(marker) ? 'Stall' : 'Late frame'} of ${formatTime(marker.end - marker.start)}`;

class Strip {
  #canvas = byId('strip');
  #span = Math.max(profile.end - profile.start, 1);
  #threads = [];
  #nStates = 1;
  #columns = [];
  #range = null;
  #dragFrom = null;

  constructor(selectRange, selectMarker) {
    const canvas = this.#canvas;
    canvas.addEventListener('pointerdown', event => {
      if (event.button !== 0) return;
      this.#dragFrom = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', event => this.#move(event));
    canvas.addEventListener('pointerleave', hideTooltip);
    canvas.addEventListener('pointerup', event => {
      if (this.#dragFrom === null) return;
      const range = this.#draggedRange(event), marker = this.#markerAt(event);
      this.#dragFrom = null;
      if (!range && marker) selectMarker(marker);
      else selectRange(range);
    });
  }

  show(chosenThreads, withWaits, range) {
    this.#threads = chosenThreads;
    this.#nStates = withWaits ? STATES.length : 1;
    this.#range = range;
    this.layOut();
  }

  // Sums each state's time by column of pixels.
  layOut() {
    const width = this.#canvas.clientWidth, scale = width / this.#span;
    this.#columns = Array.from({length: this.#nStates}, () => new Float64Array(width));
    for (const {samples} of this.#threads) {
      for (let i = 0; i < samples.length; i += 3) {
        const columns = this.#columns[samples[i + 2] & 3];
        if (!columns) continue;
        const end = (samples[i] - profile.start) * scale, start = Math.max(0, end - samples[i + 1] * scale);
        for (let x = Math.floor(start); x < end && x < width; x++) {
          columns[x] += Math.min(end, x + 1) - Math.max(start, x);
        }
      }
    }
    this.#draw(this.#range);
  }

  #toX(time) {
    return (time - profile.start) / this.#span * this.#canvas.clientWidth;
  }

  #toTime(x) {
    return profile.start + Math.min(1, Math.max(0, x / this.#canvas.clientWidth)) * this.#span;
  }

  #draggedRange({offsetX}) {
    if (this.#dragFrom === null || Math.abs(offsetX - this.#dragFrom) <= CLICK_SLACK) return null;
    return [this.#dragFrom, offsetX].sort((a, b) => a - b).map(x => this.#toTime(x));
  }

  // The nearest. A stall often covers a late frame, and then the pointer's height decides.
  #markerAt({offsetX, offsetY}) {
    const isInOtherLane = marker => isStall(marker) !== (offsetY < AXIS_HEIGHT + LANE_HEIGHT);
    const distance = marker => Math.max(0, this.#toX(marker.start) - offsetX, offsetX - this.#toX(marker.end));
    return markers
      .filter(marker => distance(marker) <= CLICK_SLACK)
      .sort((a, b) => isInOtherLane(a) - isInOtherLane(b) || distance(a) - distance(b))[0];
  }

  #move(event) {
    const range = this.#draggedRange(event), marker = !range && this.#markerAt(event);
    this.#canvas.style.cursor = marker ? 'pointer' : '';
    if (range) {
      this.#draw(range);
      showTooltip(event, [formatTime(range[1] - range[0])]);
    } else if (marker) {
      showTooltip(event, [nameMarker(marker), `${marker.thread.label} at ${formatMoment(marker.start)}`, marker.text]);
    } else {
      showTooltip(event, [formatMoment(this.#toTime(event.offsetX))]);
    }
  }

  #draw(range) {
    const context = beginDrawing(this.#canvas);
    const {clientWidth: width, clientHeight: height} = this.#canvas;
    this.#drawAxis(context, height);
    this.#drawActivity(context, width, height);
    for (const marker of markers) {
      const x = this.#toX(marker.start), length = Math.max(LEAST_MARKER_WIDTH, this.#toX(marker.end) - x);
      context.fillStyle = themed(marker.kind);
      context.fillRect(x, AXIS_HEIGHT + (isStall(marker) ? 0 : LANE_HEIGHT), length, LANE_HEIGHT - 2);
    }
    if (!range) return;

    const [left, right] = range.map(time => this.#toX(time));
    context.fillStyle = themed('card');
    context.globalAlpha = 0.6;
    context.fillRect(0, AXIS_HEIGHT, left, height);
    context.fillRect(right, AXIS_HEIGHT, width, height);
    context.globalAlpha = 1;
    context.strokeStyle = themed('accent');
    context.lineWidth = 2;
    context.strokeRect(left, -2, right - left, height + 4);
  }

  #drawAxis(context, height) {
    const least = this.#span * 90 / Math.max(this.#canvas.clientWidth, 1);
    const step = [1, 2, 5, 10].map(factor => factor * 10 ** Math.floor(Math.log10(least))).find(size => size >= least);
    context.font = '11px system-ui, sans-serif';
    for (let i = 0; i * step <= this.#span + step; i++) {
      const time = (Math.floor(profile.start / step) + i) * step, x = Math.round(this.#toX(time));
      context.fillStyle = themed('line');
      context.fillRect(x - 1, 0, 1, height);
      context.fillStyle = themed('dim');
      if (x >= 0) context.fillText(formatMoment(time), x + 4, AXIS_HEIGHT / 2 + 1);
    }
  }

  #drawActivity(context, width, height) {
    const heights = new Float64Array(width);
    const sums = heights.map((_, x) => this.#columns.reduce((sum, columns) => sum + columns[x], 0));
    // Samples overlap a little, so the very highest columns would flatten the rest.
    const most = Math.max(1, Math.min(this.#threads.length, sums.sort()[Math.floor(width * 0.98)] ?? 0));
    const room = height - AXIS_HEIGHT - 2 * LANE_HEIGHT;
    this.#columns.forEach((columns, state) => {
      context.fillStyle = themed(STATES[state]);
      context.beginPath();
      columns.forEach((value, x) => {
        const length = Math.min(value / most * room, room - heights[x]);
        heights[x] += length;
        if (length > 0) context.rect(x, height - heights[x], 1, length);
      });
      context.fill();
    });
  }
}
