"""What other processes can cost the one that gathers them is bounded, and what they send is not trusted."""

import os
import re
import resource
from pathlib import Path

import actors
import gecko
import recording
import tap

BUDGET = 64 << 20


class Budgets(actors.TestCase):
    def test_2000_short_children(self):
        script = "PLAIN report=begun await=go repeat=2000 [ fork [ _exit=0 ] wait ] report=done await=end"
        gatherer = self.spawn(
            tap.GPROFCTL, "record", "-q", "--", *actors.words(script),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (400, 400)),
            env={"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"},
        )
        proc = Path(f"/proc/{gatherer.pid}")

        def peak():
            return int(re.search(r"VmHWM:\s*(\d+)", (proc / "status").read_text())[1]) << 10

        self.report("begun")
        before = peak()
        (self.dir / "go").touch()
        self.report("done")
        tap.wait_until(lambda: (proc / "maps").read_text().count("libgprof-ring") == 1, "the dead rings to go")
        self.assertLess(len(os.listdir(proc / "fd")), 16)
        self.assertLess(peak() - before, BUDGET)
        (self.dir / "end").touch()
        self.assertEqual(gatherer.wait(tap.TIMEOUT), 0)

        profile = gecko.load(self.dir / "profile.json")
        self.assertEqual(len(profile.processes), 2001)
        self.assertEqual(profile.notes_of("lost-records"), [])

    def test_more_live_children_than_are_watched(self):
        profile = self.record_script("PLAIN repeat=300 [ fork [ signal=19 exit=6 ] ] resume-all=300 wait")
        self.assertEqual([(row.ending, row.ending_code) for row in profile.processes[1:]], [("exit", 6)] * 300)

    def test_the_oldest_dead_rings_are_dropped_and_counted(self):
        children = " ".join(f"fork [ fill=15000 report=child-{i} ] wait" for i in range(6))
        result = self.act(f"LINKED memory=children follow=1 start {children} capture=p.json memory=children")
        before, after = map(int, result.stdout.split())
        self.assertEqual(before, 0)
        self.assertTrue(4 * 15000 * 1000 < after <= BUDGET, after)

        profile = gecko.load(self.dir / "p.json")
        self.assertEqual(profile.processes[1:], [self.process(profile, f"child-{i}") for i in range(2, 6)])
        (note,) = profile.notes_of("lost-records")
        self.assertEqual((note.key, note.count), ("processes-dropped", 2))
        self.assertGreater(note.bytes, 2 * 15000 * 1000)

    def test_a_new_recording_inherits_neither_dead_rings_nor_their_loss(self):
        result = self.act("""LINKED follow=1 start repeat=6 [ fork [ fill=15000 ] wait ] capture=old.json
                             stop start memory=children fork [ report=new ] wait capture=new.json""")
        self.assertIn("processes-dropped", recording.losses(gecko.load(self.dir / "old.json")))
        self.assertEqual(result.stdout, "0\n")
        profile = gecko.load(self.dir / "new.json")
        self.assertEqual(profile.processes[1:], [self.process(profile, "new")])
        self.assertEqual(profile.notes_of("lost-records"), [])

    def test_a_ring_larger_than_the_budget_takes_no_other_with_it(self):
        script = "LINKED fork [ report=small ] wait fork [ fill=70000 ] wait"
        profile = self.record_script(script, options=["--buffer-size", "128M"])
        self.assertEqual(profile.processes[1:], [self.process(profile, "small")])
        self.assertEqual(recording.losses(profile)["processes-dropped"], 1)


class Untrusted(actors.TestCase):
    def send(self, fault):
        """The sender is not preloaded, so that what it makes up is all that comes from it."""
        sender = actors.PROGRAMS / "sender"
        profile = self.record_script(f"PLAIN setenv=GPROF_STARTUP=0 spawn [ '{sender}' {fault} ] wait burn=20")
        self.assertGreater(actors.burnt_ms(profile.processes[0]), 0)
        return profile

    def test_a_sound_ring_is_taken(self):
        profile = self.send("none")
        self.assertEqual([row.name for row in profile.processes], ["actor", "made-up"])
        self.assertEqual(profile.notes_of("lost-records"), [])

    def test_two_rings_that_claim_one_identity_stay_apart(self):
        script = 'export GPROF_STARTUP=0; "$0" none; "$0" none; :'
        profile = self.record("sh", "-c", script, actors.PROGRAMS / "sender")
        self.assertEqual([row.name for row in profile.processes].count("made-up"), 2)

    def test_faulty_rings_are_skipped_and_reported(self):
        faults = {
            "unsealed": "not a sealed memfd",
            "file": "not a sealed memfd",
            "magic": "not a ring",
            "version": "another version",
            "short": "sizes do not add up",
            "huge": "sizes do not add up",
            "many-chunks": "sizes do not add up",
            "message": "sent no ring",
            "silence": "sent no ring",
            # Only root can be another user.
            **({"user": "another user"} if os.geteuid() == 0 else {}),
        }
        for fault, reason in faults.items():
            with self.subTest(fault):
                profile = self.send(fault)
                self.assertEqual(len(profile.processes), 1)
                (note,) = profile.notes_of("lost-records")
                self.assertEqual((note.key, note.count), ("processes-skipped", 1))
                self.assertIn(reason, note.text)

    def test_the_summary_tells_of_it(self):
        self.assertIn("another version", self.gprofctl("record", "--", actors.PROGRAMS / "sender", "version").stderr)

    def test_offsets_out_of_range_are_damage(self):
        self.assertIn("damaged", recording.losses(self.send("offsets")))


tap.main()
