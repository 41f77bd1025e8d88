// The verdict, the list of groups, and the explanation of a group or a mark, in the report's words.

import {showsMemory} from './measure.js';
import {describeSite} from './memory.js';
import {groups, marks, profile} from './profile.js';
import {byId, copyText, element, formatCount, formatMoment, formatTime} from './util.js';

/**
 * @typedef {import('./profile.js').Paragraph} Paragraph
 * @typedef {{text: string, signature?: string, paragraphs: Paragraph[]}} Subject
 */

const NEARLY_ALL = 0.95;

/** @param {import('./profile.js').Mark} mark */
export const nameMark = ({kind, start, end, phase}) =>
  `${kind === 'stall' ? 'Stall' : 'Late frame'} of ${formatTime(end - start)}${phase ? ` (${phase})` : ''}`;

/**
 * As in the report, a line has its time unless it has nearly all of the part's, or no more than the line above.
 * @param {Paragraph} paragraph
 */
function spellLines({lines = [], time: whole}) {
  let shown = lines[0]?.time < NEARLY_ALL * whole ? 0 : Infinity;
  return lines.map(({name, place, func, skipped, time}) => {
    const hasTime = shown < NEARLY_ALL * time;
    if (hasTime) shown = time;
    const through = skipped > 0 ? ` (through ${skipped} more)` : '';
    return {name, func, time: hasTime ? formatTime(time) : '', place: (place + through).trim()};
  });
}

/**
 * Names may hold anything, so all of them go in a block whose fence is longer than any run of backticks in it.
 * @param {Subject} subject
 */
function writeMarkdown({text, signature, paragraphs}) {
  const body = [
    `${document.title}: ${text}`,
    signature && `  signature ${signature}`,
    ...paragraphs.flatMap(paragraph => [
      `  ${paragraph.text}`,
      ...spellLines(paragraph).map(({time, name, place}) => `    ${time.padStart(8)}  ${name}  ${place}`.trimEnd()),
      paragraph.spread && `    ${paragraph.spread}`,
    ]),
  ].filter(Boolean).join('\n');
  const fence = '`'.repeat([...body.matchAll(/`+/g)].reduce((most, [run]) => Math.max(most, run.length + 1), 3));
  return `${fence}text\n${body}\n${fence}\n`;
}

/** @param {import('./view.js').View} view @returns {?Subject} */
function findSubject(view) {
  const mark = marks[view.mark];
  if (showsMemory() && profile.heapText) return describeSite(view);
  if (!mark) return groups[Math.max(view.group, 0)] ?? null;
  const paragraphs = mark.paragraphs ?? [{kind: 'rest', text: 'Only the longest are explained here. See the graph.'}];
  // Origins and holders are known for a group as a whole.
  const isAlone = mark.group >= 0 && marks.every(other => other === mark || other.group !== mark.group);
  return isAlone ? groups[mark.group] : {text: `${nameMark(mark)} at ${formatMoment(mark.start)}`, paragraphs};
}

export class Answer {
  #pick;
  #shown = '';

  /** @param {(group: number) => void} chooseGroup @param {(func: number) => void} pick */
  constructor(chooseGroup, pick) {
    this.#pick = pick;
    byId('answer').hidden = profile.verdict.length === 0;
    byId('verdict').append(...profile.verdict.map(sentence => element('li', {}, sentence)));
    byId('groups-heading').textContent = groups.length === 0 ? ''
      : `${formatCount(marks.filter(mark => mark.group >= 0).length, 'stall')} in ${formatCount(groups.length, 'group')}`;
    groups.forEach(({text, cause}, i) => byId('groups').append(
      element('button', {onclick: () => chooseGroup(i)}, element('span', {}, text), ' ', element('i', {}, cause))));
  }

  /** @param {import('./view.js').View} view */
  show(view) {
    const key = showsMemory() ? `${view.time} ${view.site}` : `${view.group} ${view.mark}`;
    if (this.#shown === key) return;
    this.#shown = key;
    // Its height stays, so that the switch to memory does not move under the pointer.
    byId('answer').classList.toggle('has-marks', marks.length > 0 || Boolean(profile.heapText));
    const subject = findSubject(view);
    [...byId('groups').children].forEach((button, i) =>
      button.setAttribute('aria-pressed', String(i === (marks[view.mark]?.group ?? view.group))));
    byId('copy-group').hidden = !subject;
    byId('copy-group').onclick = () => copyText(writeMarkdown(subject));
    byId('subject').textContent = subject?.text ??
      (marks.length > 0 ? 'Click a late frame on the time line to see where its time went.' : '');
    byId('paragraphs').replaceChildren(...(subject?.paragraphs ?? []).map(paragraph => this.#makeParagraph(paragraph)));
    byId('explanation').scrollTop = 0;
  }

  /** @param {Paragraph} paragraph */
  #makeParagraph(paragraph) {
    return element('div', {className: paragraph.kind},
      element('p', {}, paragraph.text),
      ...spellLines(paragraph).map(({time, name, place, func}) =>
        element('button', {className: 'line', onclick: () => this.#pick(func)},
          element('span', {}, time), element('span', {}, element('code', {}, name), ' ', element('i', {}, place)))),
      paragraph.spread ? element('p', {className: 'spread'}, paragraph.spread) : '');
  }
}
