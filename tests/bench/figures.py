"""Prints a benchmark's figure beside its aim."""


def show(name, figure, unit, aim=None):
    verdict = f"  aim {aim:.3g} or less: {'met' if figure <= aim else 'MISSED'}" if aim else ""
    print(f"  {name:44} {figure:9.2f} {unit:3}{verdict}", flush=True)
