import os
import re
import subprocess

import gecko
import recording
import scenes
import session
import tap

APP_ID = "org.libgprof.Example"


class Example(session.TestCase, scenes.TestCase):
    def setUp(self):
        super().setUp()
        self.env |= self.display()

    def open_window(self):
        example = self.spawn(scenes.EXAMPLE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.assertEqual(example.stdout.readline(), "ready\n")
        self.wait_for(APP_ID)
        return example

    def stutter(self, example):
        self.command("gapplication", "action", APP_ID, "stutter")
        self.assertEqual(example.stdout.readline(), "stuttered\n")

    @recording.with_each_tick
    def test_a_capture_over_the_bus_has_the_four_stalls(self, tick):
        example = self.open_window()
        self.gprofctl("start", "--tick", tick, APP_ID)
        before = scenes.read_runnable_ms(example.pid)
        self.stutter(example)
        delay = scenes.load_delay(scenes.read_runnable_ms(example.pid) - before)
        self.gprofctl("capture", APP_ID, "-o", "all.json")
        self.gprofctl("capture", APP_ID, "--last", "100ms", "-o", "last.json")
        example.terminate()
        example.wait()

        self.assertPlantedStalls(gecko.load(self.dir / "all.json"), "all.json", delay)
        last = gecko.load(self.dir / "last.json")
        self.assertAlmostEqual(last.end - last.start, 100, delta=1)

    def test_a_duration_starts_and_stops_a_dormant_profiler(self):
        self.open_window()
        self.gprofctl("capture", APP_ID, "--duration", "500ms", "-o", "short.json")
        self.assertGreater(self.report("short.json")["frames"]["count"], 0)
        self.assertEqual(self.status(APP_ID)["state"], "stopped")

    def choose_menu_item(self):
        def is_open():
            search = self.command("xdotool", "search", "--onlyvisible", "--name", "", status=None)
            return len(search.stdout.split())

        closed = is_open()
        self.command("xdotool", "mousemove", *MENU_BUTTON, "click", 1)
        tap.wait_until(lambda: is_open() > closed, "the menu")
        self.command("xdotool", "key", "Return")
        tap.wait_until(lambda: is_open() == closed, "the menu to close")

    def test_the_menu_item_records_and_saves(self):
        example = self.open_window()
        self.choose_menu_item()
        tap.wait_until(lambda: self.status(APP_ID)["state"] == "recording", "the start")
        self.stutter(example)
        self.choose_menu_item()
        (path,) = tap.wait_until(lambda: list(self.cache.glob("*.json.gz")), "the file")
        self.assertLess(path.stat().st_size, 500_000)
        callbacks = {row["callback"] for row in self.report(path)["stalls"]["list"]}
        self.assertLessEqual({row[1] for row in scenes.PLANTED}, callbacks)

    def test_the_manuals_recipe_gates_it(self):
        manual = (tap.SOURCE_DIR / "docs/comparing-and-ci.md").read_text().split("### In a meson project")[1]
        script, recipe = re.findall(r"```\w+\n(.*?)```", manual, re.S)[:2]
        (self.dir / "gate.sh").write_text(script)
        (self.dir / "gate.sh").chmod(0o755)
        (self.dir / "meson.build").write_text(f"project('gated')\napp = files('app')\n{recipe}")
        (self.dir / "app").write_text(f"#!/bin/sh\nexec '{scenes.EXAMPLE}' --tour \"$TOUR\"\n")
        (self.dir / "app").chmod(0o755)
        self.command("meson", "setup", "build", env={"PATH": f"{tap.GPROFCTL.parent}:{os.environ['PATH']}"})
        test = "meson", "test", "-C", "build", "--print-errorlogs", "--timeout-multiplier", 4

        self.assertIn("look_up_in_cache", self.command(*test, env={"TOUR": "stutter"}, status=1).stdout)
        # As the manual advises for a busy machine.
        self.command(*test, env={"TOUR": "smooth", "GPROF_STALL": "5s"})


MENU_BUTTON = 205, 27

tap.main()
