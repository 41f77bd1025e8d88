"""Reads a profile's heap as the report gives it."""

import json

import tap

PROGRAMS = tap.BUILD_DIR / "tests/heap"


def read(case, path):
    return json.loads(case.gprofctl("report", "--json", path).stdout)["heap"]


def live_bytes(heap):
    """By the function that allocated them."""
    sums = {}
    for site in heap["sites"]:
        if site["live_bytes"] > 0:
            sums[site["function"]] = sums.get(site["function"], 0) + site["live_bytes"]
    return sums


def objects(heap, name):
    return next((row for row in heap["objects"] if row["type"] == name), {"live": 0})
