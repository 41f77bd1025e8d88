// The menu of threads.

import {isComparison, processes, threads} from './profile.js';
import {byId, element, formatTime} from './util.js';

/** @typedef {import('./profile.js').Thread} Thread */

export const threadMenu = /** @type {HTMLSelectElement} */ (byId('thread'));

/** @type {{label: string, threads: Thread[]}[]} In the menu's order. */
export const threadChoices = [];

/** @param {HTMLElement} parent @param {string} label @param {Thread[]} chosen */
function addThreadChoice(parent, label, chosen) {
  const cpu = chosen.reduce((sum, thread) => sum + thread.cpu, 0);
  parent.append(element('option', {}, isComparison || chosen.length === 0 ? label : `${label} · ${formatTime(cpu)} CPU`));
  threadChoices.push({label, threads: chosen});
}

// Ids differ from run to run, so a comparison offers threads by name.
function fillThreadMenu() {
  /** @type {Map<string | number, Thread[]>} */
  const families = new Map();
  for (const thread of threads) {
    const key = isComparison ? thread.name : thread.process;
    if (!families.has(key)) families.set(key, []);
    families.get(key).push(thread);
  }
  addThreadChoice(threadMenu, 'All threads', threads);
  for (const members of families.values()) {
    if (isComparison) {
      addThreadChoice(threadMenu, members[0].name, members);
      continue;
    }
    const {label, name} = processes[members[0].process];
    const family = threadMenu.appendChild(element('optgroup', {label}));
    if (families.size > 1 && members.length > 1) addThreadChoice(family, `All of ${name}`, members);
    for (const thread of members.sort((a, b) => b.cpu - a.cpu)) addThreadChoice(family, thread.label, [thread]);
  }
  addThreadChoice(threadMenu, 'Each stall’s own thread', []);
}

fillThreadMenu();

/** The choice for a group whose stalls are on several threads. */
export const OWN_THREADS = threadChoices.length - 1;

/** @param {{thread: number}[]} owned @returns {number} The choice that shows their threads. */
export function findThreadChoice(owned) {
  if (owned.some(({thread}) => thread !== owned[0].thread)) return OWN_THREADS;
  return threadChoices.findLastIndex(choice => choice.threads.includes(threads[owned[0].thread]));
}
