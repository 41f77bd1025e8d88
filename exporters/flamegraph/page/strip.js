// The time line: an axis, lanes of stalls and of late frames, and the threads' tracks.

import {nameMark} from './answer.js';
import {marks, profile, threads} from './profile.js';
import {TRACK_HEIGHT, tracks} from './tracks.js';
import {beginDrawing, byId, formatMoment, formatTime, hideTooltip, showTooltip, themed} from './util.js';

/** @typedef {import('./profile.js').Mark} Mark */

const AXIS_HEIGHT = 18;
const LANE_HEIGHT = marks.length > 0 ? 9 : 0;
const TRACKS_TOP = AXIS_HEIGHT + 2 * LANE_HEIGHT;
const LEAST_MARK_WIDTH = 3;
const CLICK_SLACK = 3;
const KEY_STEPS = 50;

/** @param {Mark} mark */
const isStall = mark => mark.kind === 'stall';

export class Strip {
  #canvas = /** @type {HTMLCanvasElement} */ (byId('strip'));
  #span = Math.max(profile.end - profile.start, 1);
  #selectRange;
  #threads = new Set(threads);
  /** @type {number[][]} */
  #ranges = [];
  /** @type {?number} */
  #dragFrom = null;
  #width = 0;

  /**
   * @param {(range: number[]) => void} selectRange @param {(mark: number) => void} selectMark
   * @param {(thread: number) => void} selectThread
   */
  constructor(selectRange, selectMark, selectThread) {
    const canvas = this.#canvas;
    this.#selectRange = selectRange;
    canvas.style.height = `${TRACKS_TOP + tracks.length * TRACK_HEIGHT}px`;
    canvas.addEventListener('pointerdown', event => {
      if (event.button !== 0) return;
      this.#dragFrom = event.offsetX;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', event => this.#move(event));
    canvas.addEventListener('pointerleave', hideTooltip);
    canvas.addEventListener('pointerup', event => {
      if (this.#dragFrom === null) return;
      const range = this.#draggedRange(event), mark = this.#markAt(event), track = this.#trackAt(event);
      this.#dragFrom = null;
      if (range) selectRange(range);
      else if (mark) selectMark(marks.indexOf(mark));
      else if (track) selectThread(threads.indexOf(track.thread));
      else selectRange([]);
    });
  }

  /** @param {import('./profile.js').Thread[]} chosenThreads @param {number[][]} ranges */
  show(chosenThreads, ranges) {
    this.#threads = new Set(chosenThreads);
    this.#ranges = ranges;
    this.layOut();
  }

  layOut() {
    const width = this.#canvas.clientWidth;
    if (width !== this.#width) for (const track of tracks) track.layOut(width, width / this.#span);
    this.#width = width;
    this.#draw(this.#ranges);
  }

  /**
   * The arrows move the range, and with Shift its end. Returns whether the key means anything here.
   * @param {KeyboardEvent} event
   */
  press({key, shiftKey}) {
    if (key !== 'ArrowLeft' && key !== 'ArrowRight') return false;
    const size = this.#span / KEY_STEPS, step = key === 'ArrowLeft' ? -size : size;
    let [from, to] = this.#ranges[0] ?? [profile.start, profile.start + size];
    if (this.#ranges.length > 0) {
      const move = Math.min(Math.max(step, shiftKey ? from + size - to : profile.start - from), profile.end - to);
      from += shiftKey ? 0 : move;
      to += move;
    }
    this.#selectRange([from, to]);
    return true;
  }

  /** @param {number} time */
  #toX(time) {
    return (time - profile.start) / this.#span * this.#canvas.clientWidth;
  }

  /** @param {number} x */
  #toTime(x) {
    return profile.start + Math.min(1, Math.max(0, x / this.#canvas.clientWidth)) * this.#span;
  }

  /** @param {MouseEvent} event */
  #draggedRange({offsetX}) {
    if (this.#dragFrom === null || Math.abs(offsetX - this.#dragFrom) <= CLICK_SLACK) return null;
    return [this.#dragFrom, offsetX].sort((a, b) => a - b).map(x => this.#toTime(x));
  }

  /** @param {MouseEvent} event */
  #trackAt({offsetY}) {
    return tracks[Math.floor((offsetY - TRACKS_TOP) / TRACK_HEIGHT)];
  }

  /**
   * The nearest. A stall often covers a late frame, and then the pointer's height decides.
   * @param {MouseEvent} event
   */
  #markAt({offsetX, offsetY}) {
    if (offsetY >= TRACKS_TOP) return null;
    /** @param {Mark} mark */
    const isInOtherLane = mark => Number(isStall(mark) !== (offsetY < AXIS_HEIGHT + LANE_HEIGHT));
    /** @param {Mark} mark */
    const distance = mark => Math.max(0, this.#toX(mark.start) - offsetX, offsetX - this.#toX(mark.end));
    return marks
      .filter(mark => distance(mark) <= CLICK_SLACK)
      .sort((a, b) => isInOtherLane(a) - isInOtherLane(b) || distance(a) - distance(b))[0];
  }

  /** @param {MouseEvent} event */
  #move(event) {
    const range = this.#draggedRange(event), mark = !range && this.#markAt(event), track = this.#trackAt(event);
    const moment = formatMoment(this.#toTime(event.offsetX));
    this.#canvas.style.cursor = mark ? 'pointer' : '';
    if (range) {
      this.#draw([range]);
      showTooltip(event, [formatTime(range[1] - range[0])]);
    } else if (mark) {
      showTooltip(event, [nameMark(mark), `${threads[mark.thread].label} at ${formatMoment(mark.start)}`, mark.text]);
    } else if (track) {
      const markers = track.describeMarkers(this.#toTime(event.offsetX - 1), this.#toTime(event.offsetX + 1));
      showTooltip(event, [`${track.thread.label} at ${moment}`, ...markers]);
    } else {
      showTooltip(event, [moment]);
    }
  }

  /** @param {number[][]} ranges */
  #draw(ranges) {
    const context = beginDrawing(this.#canvas);
    const {clientWidth: width, clientHeight: height} = this.#canvas;
    this.#drawAxis(context, height);
    tracks.forEach((track, i) => track.draw(context, TRACKS_TOP + i * TRACK_HEIGHT, this.#threads.has(track.thread)));
    for (const mark of marks) {
      const x = this.#toX(mark.start), length = Math.max(LEAST_MARK_WIDTH, this.#toX(mark.end) - x);
      context.fillStyle = themed(mark.kind);
      context.fillRect(x, AXIS_HEIGHT + (isStall(mark) ? 0 : LANE_HEIGHT), length, LANE_HEIGHT - 2);
    }
    const edges = ranges.map(range => range.map(time => this.#toX(time)));
    context.fillStyle = themed('card');
    context.strokeStyle = themed('accent');
    context.globalAlpha = 0.6;
    edges.forEach(([left], i) => {
      const from = edges[i - 1]?.[1] ?? 0;
      context.fillRect(from, AXIS_HEIGHT, left - from, height);
    });
    if (edges.length > 0) context.fillRect(edges.at(-1)[1], AXIS_HEIGHT, width, height);
    context.globalAlpha = 1;
    for (const [left, right] of edges) context.strokeRect(left, AXIS_HEIGHT - 2, right - left, height);
    tracks.forEach((track, i) => track.drawLabel(context, TRACKS_TOP + i * TRACK_HEIGHT));
  }

  /** @param {CanvasRenderingContext2D} context @param {number} height */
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
}
