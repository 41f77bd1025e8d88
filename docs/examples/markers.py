#!/usr/bin/env python3
"""Records itself with a few markers, and saves the profile to the file that is its argument."""

import sys

import gi

gi.require_version("Gprof", "1")
from gi.repository import Gio, GLib, Gprof


def on_gathered(profiler: Gprof.Profiler, result: Gio.AsyncResult) -> None:
    try:
        Gprof.gather_finish(profiler, result)
    except GLib.Error as error:
        sys.exit(error.message)
    app.release()


def on_activate(app: Gio.Application) -> None:
    profiler = Gprof.Profiler.get_default()
    profiler.props.interval = 2000
    profiler.start()

    interval = Gprof.interval_begin("example", "count")
    total = sum(range(1000))
    Gprof.interval_end(interval)

    Gprof.mark("example", "counted")
    Gprof.counter_set("Total", Gprof.Unit.NUMBER, total)
    payload = Gprof.payload_declare("Sum", "language:string, total:integer")
    Gprof.mark_variant(Gprof.MarkFlags.DEFAULT, "example", "sum", payload, GLib.Variant("(sx)", ("Python", total)))

    app.hold()
    Gprof.gather_async(profiler, None, Gio.File.new_for_commandline_arg(sys.argv[1]), None, None, on_gathered)


app = Gio.Application(application_id="org.libgprof.Markers")
app.connect("activate", on_activate)
Gprof.attach(app)
sys.exit(app.run(None))
