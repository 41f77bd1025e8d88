import socket

import scenes
import tap
from scenes import SOME_WAYS, in_ways


def marks(profile):
    return [marker for marker in profile.main.markers if marker.category == "GTK marks"]


def is_warned(profile):
    return "no-gtk-marks" in {note.key for note in profile.notes_of("warning")}


class GtkMarks(scenes.TestCase):
    def setUp(self):
        super().setUp()
        self.env = {**self.display(), "GPROF_GTK_MARKS": 1}

    @in_ways(SOME_WAYS)
    def test_marks_land_on_our_time_line_and_children_see_nothing(self, way):
        profile = self.play(way, "windows4", "careless", self.env)
        names = {mark.name for mark in marks(profile)}
        # As Debian 12's GTK spells them, or Debian 13's.
        self.assertTrue({"theme load", "css validation", "frameclock layout"} <= names
                        or {"CSS theme load", "Validate CSS", "Frameclock layout"} <= names, names)
        self.assertTrue(all(profile.start <= mark.start <= mark.end <= profile.end for mark in marks(profile)))

        snapshots = [mark for mark in marks(profile) if mark.name.lower() == "widget snapshot" and mark.end - mark.start >= 25]
        self.assertGreaterEqual(len(snapshots), 12)
        paints = profile.main.markers_named("Paint")
        for mark in snapshots[1:]:
            self.assertTrue(any(paint.start - 0.1 <= mark.start and mark.end <= paint.end + 0.1 for paint in paints))

        self.assertFalse(is_warned(profile))
        self.assertEqual([profile.metadata(f"probe/{name}") for name in ("gtk-marks", "frames")], ["on", "on"])
        self.assertIn("variable=\n", profile.output)
        self.assertNotIn("gprof-gtk-marks", profile.output)
        self.assertNotIn("socket:", profile.output)

    @in_ways(SOME_WAYS)
    def test_gtk_may_ask_for_sysprof_often_and_from_any_thread(self, way):
        profile = self.play(way, "fake-gtk-user", "marks", self.env)
        self.assertEqual([mark.name for mark in marks(profile)], ["layout"] * 5)

    @in_ways(SOME_WAYS)
    def test_they_are_off_unless_asked_for(self, way):
        self.assertEqual(marks(self.play(way, "windows4", "slow-draw", {**self.env, "GPROF_GTK_MARKS": 0})), [])

    @in_ways(SOME_WAYS)
    def test_they_and_frames_are_switched_like_any_probe(self, way):
        env = {**self.env, "GPROF_GTK_MARKS": 0, "GPROF_PROBES": "gtk-marks,-frames"}
        profile = self.play(way, "windows4", "slow-draw", env)
        self.assertNotEqual(marks(profile), [])
        self.assertEqual((profile.main.markers_named("Frame"), profile.metadata("probe/frames")), ([], "off"))
        self.assertEqual(marks(self.play(way, "fake-gtk-user", "marks", {**self.env, "GPROF_PROBES": "-gtk-marks"})), [])

    def test_a_later_start_may_switch_them_on(self):
        self.assertEqual([mark.name for mark in marks(self.play(SOME_WAYS[0], "fake-gtk-user", "switched-on"))],
                         ["layout"] * 5)

    def test_gtk_3_has_none_and_the_profile_says_so(self):
        profile = self.play(SOME_WAYS[-1], "windows3", "careless", self.env)
        self.assertEqual(marks(profile), [])
        self.assertTrue(is_warned(profile))

    @in_ways(SOME_WAYS)
    def test_a_listening_sysprof_is_left_alone(self, way):
        listener, theirs = socket.socketpair()
        with listener, theirs:
            listener.shutdown(socket.SHUT_WR)
            env = {**self.env, "SYSPROF_CONTROL_FD": theirs.fileno()}
            profile = self.finish(self.start(way, "windows4", "slow-draw", env, pass_fds=[theirs.fileno()]))
            self.assertEqual(listener.recv(10, socket.MSG_DONTWAIT), b"CreatRing\0")
        self.assertEqual(profile.metadata("probe/gtk-marks"), "unavailable: Sysprof is listening")
        self.assertEqual(marks(profile), [])
        self.assertTrue(is_warned(profile))


tap.main()
