"""Hosts that write markers faster than a ring can keep them."""

import hosts
import recording
import tap


class Markers(hosts.TestCase):
    def play_linked(self, scenario, **settings):
        profile = self.play(scenario, guest="linked", buffer_size="256K", **settings)
        return profile, recording.main_thread(profile)

    @hosts.in_every_way
    def test_ticks_and_handlers_amid_markers_tear_no_record(self):
        profile, thread = self.play_linked("mark_in_a_tight_loop", interval="50us")
        texts = [marker.data["text"] for marker in thread.markers_named("number")]
        first = int(texts[0].split()[0])
        self.assertEqual(texts, [f"{i} {i:0{100 + i % 100}}" for i in range(first, first + len(texts))])
        self.assertEqual((first + len(texts)) % 500, 0)
        self.assertGreater(recording.losses(profile)["recycled"], 0)

    @hosts.in_every_way
    def test_unique_names_beside_a_stalled_export_take_no_memory_and_are_counted(self):
        profile, thread = self.play_linked("flood_past_a_stalled_export")
        kept = [marker.name for marker in thread.markers if marker.category == "test"]
        self.assertLess(profile.figures["kilobytes"], 1000)
        self.assertEqual(kept[-1], f"name {99999:0100}")
        self.assertGreater(len(kept) + recording.losses(profile)["recycled"], 0.98 * profile.figures["markers"])

    @hosts.in_every_way
    def test_overlapping_intervals_both_show_and_an_orphan_is_marked(self):
        _, thread = self.play_linked("overlap_intervals")
        (first,), (second,), (orphan,), (endless,) = map(thread.markers_named, ("first", "second", "orphan", "endless"))
        self.assertTrue(first.start < second.start < first.end < second.end <= orphan.end)
        self.assertEqual([first.phase, second.phase], ["interval"] * 2)
        self.assertEqual([orphan.phase, endless.phase], ["orphan", "unfinished"])


tap.main()
