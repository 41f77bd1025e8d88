"""gprofctl triage on 1,000 and 10,000 stall files."""

import gzip
import json
import os
import re
import sys
import time

import tap

QUICK = "--quick" in sys.argv
SIZES = (20, 200) if QUICK else (1000, 10000)


class Bench(tap.TestCase):
    def record(self):
        """A real stall file of five stalls."""
        self.gprofctl(
            "record",
            "-q",
            "--stall-dir",
            "seed",
            "--",
            tap.BUILD_DIR / "tests/analysis/release-new",
            "version-X",
            "computation",
            "read",
            "sleep",
            "computation",
            "read",
            env={"XDG_STATE_HOME": self.dir},
        )
        path = max((self.dir / "seed").iterdir())
        self.n_stalls = json.loads(self.gprofctl("report", "--json", path).stdout)["stalls"]["count"]
        return gzip.decompress(path.read_bytes()).decode()

    def multiply(self, seed):
        """Each copy is of another process, so none overlaps."""
        with open("/proc/sys/kernel/random/boot_id") as file:
            boot = file.read().strip()
        installation = re.search(r"\w+", (self.dir / "libgprof/release-new.id").read_text())[0]
        for index in range(SIZES[-1]):
            folder = self.dir / "all" / ("first" if index < SIZES[0] else "rest")
            folder.mkdir(parents=True, exist_ok=True)
            text = (
                seed.replace(boot, str(index))
                .replace(installation, f"{index // 10:032x}")
                .replace("version-X", f"1.{index % 4}")
            )
            (folder / f"{index}.json.gz").write_bytes(gzip.compress(text.encode(), 1))

    def measure(self, folder, n_files):
        """The kernel's peak is never less than what this script had when it forked."""
        start = time.monotonic()
        with open(self.dir / "ranking.json", "w") as output:
            _, status, usage = os.wait4(self.spawn(tap.GPROFCTL, "triage", "--json", folder, stdout=output).pid, 0)
        seconds, cpu, megabytes = (
            time.monotonic() - start,
            usage.ru_utime + usage.ru_stime,
            usage.ru_maxrss * 1024 / 1e6,
        )
        self.assertEqual(
            (status, json.loads((self.dir / "ranking.json").read_text())["count"]), (0, n_files * self.n_stalls)
        )
        print(f"  {n_files:6} files {seconds:8.2f} s, {cpu:.2f} s of CPU time, {megabytes:.0f} MB", flush=True)
        return seconds, cpu, megabytes


bench = Bench()
try:
    bench.setUp()
    seed_text = bench.record()
    print(f"Triage of files of {len(seed_text) // 1000} kB unpacked" + ", from a quick run" * QUICK, flush=True)
    bench.multiply(seed_text)
    few, many = bench.measure("all/first", SIZES[0]), bench.measure("all", SIZES[1])
    for name, figure, aim in (
        ("seconds", many[0], 30),
        ("MB", many[2], 200),
        ("times the CPU time", many[1] / few[1], 10),
    ):
        print(f"  {figure:.1f} {name}: aim {aim} or less: {'met' if figure <= aim else 'MISSED'}")
finally:
    bench.doCleanups()
