"""gprofctl triage --from, on a Distributed table over two servers on loopback."""

import json
import os
import re
import statistics
import sys
import time
from pathlib import Path

import servers
import tap

QUICK = "--quick" in sys.argv
SIZES = (10000,) if QUICK else (100000, 1000000)

# Five stalls a file, ten files an installation, 200 groups and four versions.
FILL = """INSERT INTO shard
  SELECT intHash64(intDiv(number, 5)) AS id, concat(toString(id), '.json.gz'), 1700000000000000000,
  60000000000, concat('1.', toString(id % 4)), hex(MD5(toString(intDiv(number, 50)))) AS owner,
  ['installation-id', 'renderer'], [owner, toString(id % 3)], intHash64(number) AS key, 1, 3000000000,
  50000000 + key % 1000000007 AS time, time,
  concat('1|computation|idle|on_thumbnail_', toString(intHash32(number) % 200)),
  'on_thumbnail', 'idle', 'computation', 'on the CPU',
  arrayStringConcat(arrayMap(i -> hex(MD5(toString(i + number % 1000))), range(8)))
  FROM numbers({0}, {1}) WHERE key % 2 = {2}"""


def read_cpu_seconds(pair):
    fields = [Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split() for server in pair]
    return sum(int(row[11]) + int(row[12]) for row in fields) / os.sysconf("SC_CLK_TCK")


def measure(pair, size, *argv):
    start, cpu = time.monotonic(), read_cpu_seconds(pair)
    output = bench.gprofctl("triage", "--json", "--from", pair[0].url, *argv).stdout
    figures = time.monotonic() - start, read_cpu_seconds(pair) - cpu
    bench.assertEqual((json.loads(output)["count"], json.loads(output)["files"]), (size, size // 5))
    return figures


def run():
    print("The ranking from two ClickHouse servers" + ", from a quick run" * QUICK, flush=True)
    pair = servers.start_two_shards(bench)
    for before, size in zip((0, *SIZES), SIZES):
        for index, server in enumerate(pair):
            server.ask(FILL.format(before, size - before, index))
            server.ask("OPTIMIZE TABLE shard FINAL")
        for argv in (), ("--by", "renderer"):
            seconds, cpu = map(statistics.median, zip(*(measure(pair, size, *argv) for _ in range(1 if QUICK else 3))))
            peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pair[0].process.pid}/status").read_text())[1]) // 1000
            aim = f"  aim 2 s or less: {'met' if seconds <= 2 else 'MISSED'}" * (size == 1000000 and not argv)
            name = f"{size:7} stalls {' '.join(argv):13}"
            print(f"  {name} {seconds:6.2f} s, {cpu:.2f} s of CPU time, peak {peak} MB{aim}", flush=True)


bench = tap.TestCase()
try:
    bench.setUp()
    run()
finally:
    bench.doCleanups()
