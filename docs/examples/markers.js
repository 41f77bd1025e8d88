#!/usr/bin/env -S gjs -m
// Records itself with a few markers, and saves the profile to the file that is its argument.

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Gprof from 'gi://Gprof?version=1';
import System from 'system';

const app = new Gio.Application({applicationId: 'org.libgprof.Markers'});
let status = 0;

function onGathered(profiler, result) {
    try {
        Gprof.gather_finish(profiler, result);
    } catch (error) {
        printerr(error.message);
        status = 1;
    }
    app.release();
}

app.connect('activate', () => {
    const profiler = Gprof.Profiler.get_default();
    profiler.interval = 2000;
    profiler.start();

    const interval = Gprof.interval_begin('example', 'count');
    let total = 0;
    for (let i = 0; i < 1000; i++)
        total += i;
    Gprof.interval_end(interval);

    Gprof.mark('example', 'counted');
    Gprof.counter_set('Total', Gprof.Unit.NUMBER, total);
    const payload = Gprof.payload_declare('Sum', 'language:string, total:integer');
    Gprof.mark_variant(Gprof.MarkFlags.DEFAULT, 'example', 'sum', payload,
        new GLib.Variant('(sx)', ['JavaScript', total]));

    app.hold();
    Gprof.gather_async(profiler, null, Gio.File.new_for_commandline_arg(System.programArgs[0]), null, null, onGathered);
});

Gprof.attach(app);
System.exit(app.run(null) || status);
