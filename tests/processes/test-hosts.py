"""Hosts that fork, exec, enter namespaces or bring their own libraries behave as they do unprofiled."""

import os
import shutil

import actors
import gecko
import recording
import tap
from actors import SOURCES, preloaded, words


class Forks(actors.TestCase):
    @recording.with_each_tick
    def test_forking_during_markers_and_an_export(self, tick):
        self.forget_reports()
        script = """LINKED marking-thread busy-thread fill=500 begin-capture=own.json
                    repeat=8 [ fork [ mark=in-child burn=2 ] ] end-capture wait"""
        env = {"GPROF_STARTUP": 1, "GPROF_TICK": tick, "GPROF_SHUTDOWN": "p-%p.json"}
        # AddressSanitizer locks its list of globals while the exporter loads, and a child would inherit that.
        env["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":report_globals=0"
        result = self.act(script, env=env)
        self.assertEqual(result.stdout + result.stderr, "")
        self.assertEqual(len(gecko.load(self.dir / "own.json").processes), 1)

        children = [gecko.load(path) for path in self.dir.glob("p-S*.json")]
        markers = [[marker.name for marker in child.threads[0].markers] for child in children]
        self.assertEqual(markers, [["in-child"]] * 8)
        (parent,) = self.dir.glob("p-P*.json")
        self.assertFalse(any(thread.markers_named("in-child") for thread in gecko.load(parent).threads))

    @recording.with_each_tick
    def test_exec_and_spawn_at_a_high_rate(self, tick):
        probe = "exec [ PLAIN describe ]"
        script = f"""PLAIN repeat=10 [
            fork [ burn=1 exec [ PLAIN burn=1 clearenv {probe} ] ] wait
            fork [ clearenv burn=1 {probe} ] wait
            spawn [ env -i PLAIN describe ] wait ]"""
        profile = self.record_script(script, tick=tick, options=["--interval", "100us"])
        self.assertEqual(profile.result.stdout, self.act(script).stdout)

    @recording.with_each_tick
    def test_a_daemon_uses_the_bus_after_its_fork(self, tick):
        self.forget_reports()
        env = preloaded(GPROF_TICK=tick, GPROF_SHUTDOWN="p-%p.json", **self.bus())
        script = "GIO count=/proc/self/fd burn=30 fork [ setsid call-bus burn=30 call-bus report=daemon ]"
        result = self.act(script, env=env)
        self.assertEqual(result.stdout, self.act("GIO count=/proc/self/fd").stdout + "the bus answered\n" * 2)
        profile = gecko.load(self.dir / f"p-S{self.report('daemon').pid}.json")
        self.assertGreater(actors.burnt_ms(profile.processes[0]), 15)


class Namespaces(actors.TestCase):
    @recording.with_each_tick
    def test_unshare_and_setns(self, tick):
        self.forget_reports()
        other = self.spawn(*words("PLAIN unshare report=other hang"))
        self.report("other")
        for call in "unshare", f"setns=/proc/{other.pid}/ns/user":
            script = f"PLAIN fork [ count=/proc/self/task {call} burn=80 report=child ] wait {call} burn=80 report=main"
            profile = self.record_script(script, tick=tick)
            self.assertEqual(profile.result.stdout, "/proc/self/task: 1\n")
            self.assertSampled(profile, "child")
            self.assertSampled(profile, "main")
        self.act("LINKED start fork [ unshare ] wait", env={"GPROF_STARTUP": 1, "GPROF_TICK": tick})

    SANDBOX = "fork [ unshare-pids fork [ fork [ {} ] wait _exit=0 ] wait _exit=0 ]"
    SHORT, LONG = "burn=80 report=short", "burn=160 report=long"

    def assertSeparate(self, profile, pid):
        times = sorted(actors.cpu_ms(process) for process in profile.processes if process.pid == pid)
        self.assertEqual(len(times), 2)
        for found, own in zip(times, (self.report("short"), self.report("long"))):
            self.assertAlmostEqual(found, own.cpu_ms, delta=0.15 * own.cpu_ms)

    @recording.with_each_tick
    def test_two_children_that_are_both_pid_2(self, tick):
        self.forget_reports()
        script = f"PLAIN {self.SANDBOX.format(self.SHORT)} {self.SANDBOX.format(self.LONG)} wait"
        self.assertSeparate(self.record_script(script, tick=tick), 2)

        self.act(script, env=preloaded(GPROF_TICK=tick, GPROF_SHUTDOWN="p-%p.json"))
        self.gprofctl("combine", "p-%p.json")
        self.assertSeparate(gecko.load(self.dir / "p-C.json"), 2)

    @recording.with_each_tick
    def test_a_pid_is_reused(self, tick):
        self.forget_reports()
        script = f"PLAIN next-pid=500 fork [ {self.SHORT} ] wait next-pid=500 fork [ {self.LONG} ] wait"
        inside = "unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", tap.GPROFCTL
        recorded = self.record_script(script, tick=tick, gprofctl=inside, env={"GPROF_SHUTDOWN": "p-%p.json"})
        self.gprofctl("combine", "p-%p.json")
        for profile in recorded, gecko.load(self.dir / "p-C.json"):
            self.assertSeparate(profile, 500)


class Libraries(actors.TestCase):
    def test_a_plugin_gets_its_own_zlib_and_an_older_glib(self):
        for macro, name in ("ZLIB", "libz.so.1"), ("GLIB", "libglib-2.0.so.0"):
            self.compile(name, SOURCES / "own-libraries.c", f"-D{macro}", "-shared", "-fPIC", f"-Wl,-soname,{name}")
        plugin = self.compile("plugin.so", SOURCES / "own-libraries.c", "-shared", "-fPIC", "libz.so.1",
                              "libglib-2.0.so.0", "-Wl,-rpath,$ORIGIN,--disable-new-dtags")
        for tick in recording.TICKS:
            with self.subTest(tick=tick):
                profile = self.record_script(f"PLAIN 'plugin={plugin}' burn=240 report=main", tick=tick)
                self.assertEqual(profile.result.stdout, "its own libraries\n")
                self.assertEqual(len(profile.result.stderr.splitlines()), 1, profile.result.stderr)
                self.assertSampled(profile, "main")

    @recording.with_each_tick
    def test_the_users_preload_stays_first(self, tick):
        others = os.environ.get("LD_PRELOAD", "")
        env = {"LD_PRELOAD": f"{others}:{tap.preloadable(actors.PROGRAMS / 'libfirst-preload.so')}"}
        profile = self.record_script("PLAIN burn=80 report=main unshare", tick=tick, env=env)
        self.assertEqual(profile.result.stdout, "the user's unshare\n")
        self.assertSampled(profile, "main")
        order = self.record("printenv", "LD_PRELOAD", env=env).result.stdout
        self.assertRegex(order, "libfirst-preload.so:.*libgprof")

    def test_an_address_sanitizer_build(self):
        program = self.compile_actor("sanitized", "-fsanitize=address")
        for tick in recording.TICKS:
            profile = self.record(program, *words("fork [ burn=240 report=child _exit=0 ] wait burn=240"), tick=tick,
                                  env={"ASAN_OPTIONS": None})
            self.assertSampled(profile, "child")
            self.assertGreater(actors.burnt_ms(profile.processes[0]), 180)
        self.assertEqual(self.command(program, "clearenv", env=preloaded(GPROF_SHUTDOWN="p.json")).stderr, "")

    def test_installed_under_a_path_with_a_space(self):
        *_, gprofctl = self.unprivileged_gprofctl()
        shutil.move(gprofctl.parents[1], self.dir / "my tools")
        env = {"GPROF_SHUTDOWN": "p.json"}
        for tick in recording.TICKS:
            profile = self.record_script("PLAIN spawn [ GIO burn=200 stall=1 report=child ] wait", tick=tick,
                                         gprofctl=[self.dir / "my tools/bin/gprofctl"], env=env)
            self.assertEqual(len(profile.result.stderr.splitlines()), 1, profile.result.stderr)
            self.assertSampled(profile, "child")
            self.assertIsNotNone(profile.metadata("stall-threshold"))
            self.assertSampled(gecko.load(self.dir / "p.json"), "child")


tap.main()
