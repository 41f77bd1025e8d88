import cases
import gecko
import profiler_cli
import tap

MAIN_THREAD = {
    "demo-app!blend_pixel": 50,
    "demo-app!on_draw": 20,
    "demo-app!measure": 12,
    "libgtk-4.so.1!libgtk-4.so.1+0x1a2b30": 8,
    "0x7f00dead0000": 3,
    "demo-app!walk": 2,
    "[waiting for a CPU]": 4,
}


class BothLayouts:
    def view(self, fixture):
        return profiler_cli.Viewer(self, self.save("profile.json", self.export(fixture, self.layout)))

    def test_the_viewer_shows_what_the_profile_holds(self):
        viewer = self.view("full")
        processes = viewer.processes()
        self.assertEqual([(process["name"], process["pid"]) for process in processes],
                         [("demo-app", "100"), ("demo-helper", "200"), ("sandboxed", "200.1")])
        # The viewer leaves out the CPU time of a thread's first row.
        self.assertEqual(
            [thread["cpuMs"] for process in processes for thread in process["threads"]], [100, 44, 6, 39, 5]
        )
        self.assertEqual(viewer.self_samples("t-0"), {**MAIN_THREAD, **self.waits})
        self.assertEqual(viewer.self_samples("t-3"), {"demo-helper!parse_file": 40})

        markers = viewer.markers("t-0")
        written = gecko.load(self.export()).threads[0].markers
        self.assertCountEqual([marker["name"] for marker in markers], [marker.name for marker in written] + ["Jank"])
        by_name = {marker["name"]: marker for marker in markers}
        self.assertEqual(
            [(by_name[name]["start"], by_name[name]["duration"]) for name in ("Stall", "Jank")], [(30, 120.5)] * 2
        )
        load = viewer.marker_info(by_name["load"])
        self.assertEqual([(field["label"], field["formattedValue"]) for field in load["fields"]],
                         [("Count", "-3"), ("Ratio", "0.25"), ("Size", "4,096B"), ("Wait", "1.500ms"), ("codec", "png"),
                          ("Path", "/home/user/photo.png")])
        for info in load, viewer.marker_info(by_name["sync read"]):
            self.assertEqual([frame["name"] for frame in info["stack"]["frames"]], ["read", "main"])

        counters = {(counter["pid"], counter["name"]): counter["graph"] for counter in viewer.counters()}
        self.assertEqual(len(counters), 5)
        self.assertEqual(
            list(dict.fromkeys(counters["100", "Resident memory"])), [10 << 20, 12 << 20, 20 << 20, 16 << 20]
        )
        self.assertEqual(list(dict.fromkeys(counters["100", "Anonymous memory"])), [20 << 20, 16 << 20])

    def test_an_empty_profile_loads(self):
        [process] = self.view("empty").processes()
        self.assertEqual([thread["name"] for thread in process["threads"]], ["Nothing was recorded"])

    def test_hostile_text_and_reserved_names_stay_data(self):
        viewer = self.view("hostile")
        markers = viewer.markers("t-0")
        written = gecko.load(self.export("hostile")).threads[0].markers
        self.assertCountEqual([marker["name"] for marker in markers], [marker.name for marker in written])
        self.assertEqual(sum(viewer.self_samples("t-0").values()), 12)
        script = next(marker for marker in markers if "<script>" in marker["name"])
        self.assertEqual([field["value"] for field in viewer.marker_info(script)["fields"]], [script["name"]])
        numbers = next(marker for marker in markers if marker["name"] == "numbers")
        fields = viewer.marker_info(numbers)["fields"]
        self.assertIn(("stack", "∞"), [(field["label"], field["formattedValue"]) for field in fields])


class Processed(BothLayouts, cases.TestCase):
    layout = "processed"
    waits = {"[idle]": 59.5, "[blocked in read]": 16.5}

    def test_states_and_losses_are_shown(self):
        viewer = self.view("full")
        busy = viewer.ask("thread", "samples", "--thread", "t-0")["categoryBreakdown"]["categories"]
        self.assertEqual({category["name"]: category["samples"] for category in busy},
                         {"Application": 84, "GTK": 8, "Other": 3, "Blocked": 16.5, "Waiting for a CPU": 4})
        self.assertIn("120, 8192 bytes. The ring wrapped", str(viewer.ask("profile", "meta")))

    def test_the_last_wait_and_hundreds_of_categories_are_shown(self):
        document = self.document({"gprof.end": 180})
        document["meta"]["categories"] += [{"name": f"c{i}"} for i in range(300)]
        categories, length = len(document["meta"]["categories"]), 300
        document["threads"][1]["markers"] = {
            "name": [0] * length, "startTime": [20] * length, "endTime": [None] * length, "phase": [0] * length,
            "category": list(range(categories - length, categories)), "data": [None] * length, "length": length,
        }
        viewer = profiler_cli.Viewer(self, self.save("many.json", self.rewrite(document)))
        self.assertEqual(viewer.self_samples("t-0")["[idle]"], 59.5)
        self.assertEqual(viewer.marker_info(viewer.markers("t-1")[-1])["category"]["name"], "c299")

    def test_a_process_of_two_inputs_is_listed_once(self):
        self.save("early.json", self.rewrite(self.export(), "--range", "..120ms"))
        self.save("late.json", self.rewrite(self.export(), "--range", "40ms.."))
        self.gprofctl("combine", "early.json", "late.json", "-o", "both.json.gz")
        processes = profiler_cli.Viewer(self, self.dir / "both.json.gz").processes()
        self.assertEqual([(process["name"], process["cpuMs"]) for process in processes],
                         [("demo-app", 150), ("demo-helper", 39), ("sandboxed", 5)])


class Raw(BothLayouts, cases.TestCase):
    layout = "raw"
    waits = {"[idle]": 60, "[blocked in read]": 17}


tap.main()
