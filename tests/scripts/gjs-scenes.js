// Plays the scene that its first argument names. With a second, it records itself and saves the profile there.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import System from 'system';

const [scene, ownProfile] = System.programArgs;
const Gprof = ownProfile ? imports.gi.Gprof : null;
let sink = 0;

/** @returns {number} this thread's time on the CPU so far, in milliseconds */
function readCpu() {
    const fields = new TextDecoder().decode(GLib.file_get_contents('/proc/thread-self/stat')[1]).split(' ');
    return 10 * (Number(fields[13]) + Number(fields[14]));
}

/**
 * @param {number} ms - how much CPU time to use
 * @param {function(number): void} round - what to repeat, which gets the round's number
 */
function repeatFor(ms, round) {
    for (let i = 0, end = readCpu() + ms; readCpu() < end; i++)
        round(i);
}

function compute(n) {
    for (let i = 0; i < n; i++)
        sink = (sink * 31 + i) % 1000003;
}

function callCompute() {
    compute(1000000);
}

function sleep(us) {
    GLib.usleep(us);
}

function callSleep(us) {
    sleep(us);
}

function sixty(n) {
    let sum = 1;
    for (let i = 0; i < 6 * n; i++)
        sum = (sum * 31 + i) % 1000003;
    return sum;
}

function thirty(n) {
    let sum = 1;
    for (let i = 0; i < 3 * n; i++)
        sum = (sum * 31 + i) % 1000003;
    return sum;
}

function ten(n) {
    let sum = 1;
    for (let i = 0; i < n; i++)
        sum = (sum * 31 + i) % 1000003;
    return sum;
}

function compare() {
    compute(100000);
    return 1;
}

function sortInC(store) {
    store.sort(compare);
}

// These run too seldom to be compiled.

function* resumedGenerator() {
    try {
        yield;
        yield sleep(200000);
    } catch {
        yield sleep(200000);
    } finally {
        sleep(200000);
    }
}

async function* resumedAsyncGenerator() {
    yield sleep(200000);
}

async function resumedFunction() {
    await null;
    repeatFor(100, callCompute);
    await resumedAsyncGenerator().next();
    try {
        await Promise.reject(new Error());
    } catch {
        sleep(200000);
    }
}

// In the hazard scene, each function that is named “inner…” has only one caller, named “outer…” likewise.

function* innerGenerator() {
    for (let i = 0; i < 20; i++)
        yield compute(50);
}

function outerGenerator() {
    for (const value of innerGenerator())
        sink += value ?? 0;
}

function innerThrow(depth) {
    compute(200);
    throw new Error(`at ${depth}`);
}

function outerThrow(depth) {
    try {
        return depth > 0 ? outerThrow(depth - 1) : innerThrow(depth);
    } catch (error) {
        return error.message;
    }
}

function innerPromise() {
    compute(500);
}

async function outerPromise() {
    for (let i = 0; i < 20; i++) {
        await null;
        innerPromise();
    }
}

function innerGarbage() {
    return Array.from({length: 2000}, (_, i) => ({i, text: `${i}`.replace(/\d+/, 'x')}));
}

function outerGarbage() {
    sink += innerGarbage().length;
}

function innerBailout(value) {
    let sum = value;
    for (let i = 0; i < 100; i++)
        sum += value;
    return sum;
}

function outerBailout(round) {
    for (let i = 0; i < 50; i++)
        innerBailout([1, 0.5, 'a', 2n][round >> 3 & 3]);
}

function churn(n) {
    (0, eval)(`(function outer${n}(sleep) {
        function inner${n}(i) { let sum = 0; while (i-- > 0) sum += i % 7; if (sleep) sleep(2000); return sum; }
        for (let i = 0; i < (sleep ? 1 : 40); i++) inner${n}(2000);
    })`)(n % 16 === 0 ? GLib.usleep : null);
}

function recurse(depth, leaf) {
    return depth > 0 ? recurse(depth - 1, leaf) + 1 : leaf();
}

// Exports “spin”, which counts its argument down.
const WASM = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 1, 127, 0, 3, 2, 1, 0, 7, 8, 1, 4, 115, 112, 105, 110, 0, 0,
    10, 16, 1, 14, 0, 3, 64, 32, 0, 65, 1, 107, 34, 0, 13, 0, 11, 11];

const scenes = {
    computing() {
        repeatFor(300, callCompute);
    },

    sleeping() {
        callSleep(300000);
    },

    sleepingWhenCompiled() {
        // With the usual slack an empty sleep blocks too, and being seen to would have its frames saved.
        Gio.File.new_for_path('/proc/self/timerslack_ns').append_to(0, null).write('1', null);
        for (let i = 0; i < 3000; i++)
            callSleep(i % 1000 < 996 ? 0 : 60000);
    },

    split() {
        repeatFor(2500, () => {
            for (let i = 0; i < 20; i++) {
                const n = 2000 + Math.floor(Math.random() * 8000);
                sink += sixty(n) + thirty(n) + ten(n);
            }
        });
    },

    callback() {
        const store = new Gio.ListStore();
        for (let i = 0; i < 8; i++)
            store.append(new Gio.Cancellable());
        repeatFor(300, () => sortInC(store));
    },

    collecting() {
        const kept = Array.from({length: 200000}, (_, i) => ({i}));
        repeatFor(300, function collect() {
            System.gc();
        });
        sink += kept.length;
    },

    marker() {
        for (let i = 0; i < 100; i++)
            recurse(2, () => Gprof.mark_with_stack('test', 'here'));
    },

    resuming() {
        const generator = resumedGenerator();
        for (const method of ['next', 'next', 'throw', 'return'])
            generator[method]();
        return resumedFunction();
    },

    async hazards() {
        const {spin} = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(WASM))).exports;
        for (let round = 0, end = readCpu() + 3000; readCpu() < end; round++) {
            outerGenerator();
            outerThrow(round % 30);
            outerGarbage();
            outerBailout(round);
            churn(round);
            recurse(round % 8 === 0 ? 1500 : 10, () => spin(100000));
            if (round % 16 === 0)
                System.gc();
            // A function to run in the child makes GLib use fork. A hot one would wait there for the engine's threads.
            if (round % 64 === 0)
                GLib.spawn_sync(null, ['true'], null, GLib.SpawnFlags.SEARCH_PATH, () => {});
            await outerPromise();
        }
    },
};

const app = new Gio.Application({applicationId: 'org.libgprof.Scenes', flags: Gio.ApplicationFlags.NON_UNIQUE});

function finish() {
    print('done');
    if (ownProfile) {
        Gprof.gather_async(Gprof.Profiler.get_default(), null, Gio.File.new_for_path(ownProfile), null, null,
            () => app.release());
    } else {
        app.release();
    }
}

function onTimeout() {
    Promise.resolve(scenes[scene]()).catch(error => printerr(error)).then(() => GLib.timeout_add(GLib.PRIORITY_LOW, 20, finish));
    return GLib.SOURCE_REMOVE;
}

app.connect('activate', () => {
    app.hold();
    if (ownProfile)
        Gprof.Profiler.get_default().start();
    GLib.timeout_add(GLib.PRIORITY_DEFAULT, 50, onTimeout);
});
if (ownProfile)
    Gprof.attach(app);

app.run([]);
