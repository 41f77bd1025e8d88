// The time line's tracks: one for each busy thread, with its states and its markers.

import {STATES, marks, profile, threads} from './profile.js';
import {formatTime, themed} from './util.js';

export const TRACK_HEIGHT = 24;
const MARKER_HEIGHT = 3;
const MOST_TRACKS = 32;
const LEAST_BUSY_SHARE = 0.02;

// Threads with stalls or late frames come first, then the busiest.
function chooseTracks() {
  const marked = new Set(marks.map(mark => threads[mark.thread]));
  const most = threads.reduce((cpu, thread) => Math.max(cpu, thread.cpu), 0);
  return threads.filter(thread => marked.has(thread) || thread.cpu >= LEAST_BUSY_SHARE * most)
    .sort((a, b) => Number(marked.has(b)) - Number(marked.has(a)) || b.cpu - a.cpu)
    .slice(0, MOST_TRACKS)
    .map(thread => new Track(thread));
}

class Track {
  /** @type {Float64Array[]} For each state, its share of each column of pixels. */
  #columns = [];
  #hasMarker = new Uint8Array();

  /** @param {import('./profile.js').Thread} thread */
  constructor(thread) {
    this.thread = thread;
  }

  /** @param {number} width @param {number} scale Pixels in a microsecond. */
  layOut(width, scale) {
    const {samples, markers} = this.thread;
    this.#columns = STATES.map(() => new Float64Array(width));
    this.#hasMarker = new Uint8Array(width);
    for (let i = 0; i < samples.length; i += 3) {
      const columns = this.#columns[samples[i + 2] & 3];
      const end = (samples[i] - profile.start) * scale, start = Math.max(0, end - samples[i + 1] * scale);
      for (let x = Math.floor(start); x < end && x < width; x++) columns[x] += Math.min(end, x + 1) - Math.max(start, x);
    }
    for (let i = 0; i < markers.length; i += 3) {
      const start = (markers[i + 1] - profile.start) * scale;
      this.#hasMarker.fill(1, Math.max(0, start), Math.max(0, start + markers[i + 2] * scale + 1));
    }
  }

  /** @param {number} from @param {number} to @returns {string[]} The longest markers that touch that time. */
  describeMarkers(from, to) {
    const {markers, markerNames} = this.thread;
    const found = [];
    for (let i = 0; i < markers.length; i += 3) if (markers[i + 1] <= to && markers[i + 1] + markers[i + 2] >= from) found.push(i);
    return found.sort((a, b) => markers[b + 2] - markers[a + 2]).slice(0, 6)
      .map(i => markerNames[markers[i]] + (markers[i + 2] > 0 ? `, ${formatTime(markers[i + 2])}` : ''));
  }

  /** @param {CanvasRenderingContext2D} context @param {number} top @param {boolean} isChosen */
  draw(context, top, isChosen) {
    const room = TRACK_HEIGHT - MARKER_HEIGHT - 3;
    const heights = new Float64Array(this.#hasMarker.length);
    context.globalAlpha = isChosen ? 1 : 0.35;
    this.#columns.forEach((columns, state) => {
      context.fillStyle = themed(STATES[state]);
      columns.forEach((share, x) => {
        const length = Math.min(share * room, room - heights[x]);
        heights[x] += length;
        if (length > 0) context.fillRect(x, top + room - heights[x], 1, length);
      });
    });
    context.fillStyle = themed('marker');
    this.#hasMarker.forEach((has, x) => has && context.fillRect(x, top + room + 1, 1, MARKER_HEIGHT));
    context.globalAlpha = 1;
  }

  /** @param {CanvasRenderingContext2D} context @param {number} top */
  drawLabel(context, top) {
    const label = this.thread.label.slice(0, 40);
    context.globalAlpha = 0.8;
    context.fillStyle = themed('card');
    context.fillRect(0, top + 2, context.measureText(label).width + 10, 14);
    context.globalAlpha = 1;
    context.fillStyle = themed('text');
    context.fillText(label, 5, top + 10);
  }
}

export const tracks = chooseTracks();
