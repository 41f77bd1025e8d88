import shutil

import gecko
import recording
import scenes
import tap
from scenes import SOME_WAYS, WAYS, in_ways, ms_in, own_stalls


class Unasked(scenes.TestCase):
    def start_saving(self, way, scene):
        self.folder = self.dir / "stalls"
        shutil.rmtree(self.folder, ignore_errors=True)
        return self.start(way, "loops", scene, {"GPROF_STALL_DIR": self.folder})

    def wait_for_stall(self, is_wanted):
        """A loaded machine may add earlier stalls, and files for them."""

        def find():
            for path in self.folder.glob("*.json.gz"):
                profile = gecko.load(path)
                for stall in filter(is_wanted, own_stalls(recording.main_thread(profile))):
                    return path, profile, stall
            return None

        return tap.wait_until(find, "a saved stall")

    @in_ways(WAYS)
    def test_a_deadlock_is_saved_with_both_stacks(self, way):
        process = self.start_saving(way, "deadlock")
        path, profile, stall = self.wait_for_stall(lambda stall: stall.phase == "unfinished")
        process.terminate()
        process.wait()
        self.assertEqual((stall.data["source"], stall.data["callback"]), ("locker", "lock_forwards"))
        for thread, function in (recording.main_thread(profile), "lock_forwards"), (profile.thread("other"), "lock_backwards"):
            self.assertEqual(thread.samples[-1].stack[-1], "[blocked in futex]")
            self.assertIn(function, thread.samples[-1].stack)
            self.assertNear(ms_in(thread, function, "blocked"), stall.end - stall.start, 100)
        self.assertEqual(self.report(path)["stalls"]["list"][-1]["cause"], "mutex")

    @in_ways(SOME_WAYS)
    def test_a_stall_that_ends_is_saved_and_announced(self, way):
        process = self.start_saving(way, "servant")
        process.stdout.readline()
        print("h", end="", file=process.stdin, flush=True)
        path, profile, stall = self.wait_for_stall(lambda stall: stall.data["callback"] == "obey")
        self.assertGreater(profile.end - stall.end, 900)
        if way.kind == "linked":
            self.assertIn(f"captured stall {path}\n", iter(process.stdout.readline, ""))
        self.finish(process)


tap.main()
