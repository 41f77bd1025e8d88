"""Hosts that load, unload and replace libraries."""

import shutil

import hosts
import tap


class Loader(hosts.TestCase):
    @hosts.in_every_way
    def test_threads_inside_the_loader_the_unwinder_and_malloc_finish_and_are_sampled(self):
        profile = self.play("hold_libc_locks", interval="100us")
        for name in ("dlopen", "phdr", "backtrace", "throw", "malloc"):
            self.assert_has_run(profile.thread(name), "repeat_chore")

    @hosts.in_every_way
    def test_a_plugin_is_found_by_the_callers_own_run_path(self):
        # meson puts the plugins' folder in the library path.
        self.assert_sampled(self.play("swap_libraries", "sha1", env={"LD_LIBRARY_PATH": None}), "spin_in_alpha")

    @hosts.in_every_way
    def test_a_library_in_anothers_place_has_its_own_names_and_rules(self):
        for build_id in ("sha1", "none"):
            profile = self.play("swap_libraries", build_id)
            self.assertGreater(profile.figures["same-address"], 0)
            stacks = [s.stack for s in hosts.running(profile) if {"spin_in_alpha", "spin_in_omega"} & set(s.stack)]
            names = [stack[stack.index("run") + 1] for stack in stacks if "main" in stack and "run_twin" in stack]
            self.assertEqual(len(names), len(stacks))
            turns = [name for i, name in enumerate(names) if i == 0 or name != names[i - 1]]
            self.assertEqual(turns, ["spin_in_alpha", "spin_in_omega"] * 2, build_id)

    @hosts.in_every_way
    def test_a_library_that_changes_on_disk_never_gets_the_new_files_names(self):
        for how, build_id in (("replace", "sha1"), ("replace-later", "none"), ("delete", "sha1")):
            shutil.copy(hosts.BUILT / f"plugins/libalpha-{build_id}.so", self.dir / "plugin.so")
            shutil.copy(hosts.BUILT / "plugins/libomega-sha1.so", self.dir / "newer.so")
            profile = self.play("change_library_on_disk", how)
            self.assertEqual(hosts.ms_in(profile, "spin_in_omega"), 0, how)
            leaves = {sample.stack[-1] for sample in hosts.running(profile) if "run_twin" in sample.stack}
            self.assertTrue(any(leaf == "spin_in_alpha" or "plugin.so" in leaf for leaf in leaves), leaves)

    @hosts.linked
    def test_libgprof_can_be_loaded_late_and_closed_again(self):
        profile = self.play_from_load("load_profiler_late", program="guest")
        if hosts.SAMPLES_ALL:
            self.assertGreater(profile.thread("older").total_ms()["ordinary_work"], 0)
        markers = [marker.name for thread in profile.threads for marker in thread.markers if marker.category == "test"]
        self.assertEqual(markers, ["constructor", "destructor", "atexit"])


tap.main()
