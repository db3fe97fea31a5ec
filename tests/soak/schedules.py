"""Plays many seeded schedules of the soak's stories, each in one thread and in simulated time.

python -m tests.soak.schedules [--count N] [--first SEED] [--workers N] [--trace SEED]
"""

import argparse
import gc
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from tests.soak import checks
from tests.soak.in_process import InProcess
from tests.soak.schedule import breaches_of, play

MOST_LINES = 20


def main():
    options = _options()
    seeds = range(options.first, options.first + options.count)
    seeds = options.trace or seeds
    shares = [seeds[n :: options.workers] for n in range(min(options.workers, len(seeds)))]
    shares = [seeds] if options.trace else shares
    os.environ["PYTHONHASHSEED"] = "0"  # for the workers: a set's order can be that of calls
    began = time.monotonic()
    with ProcessPoolExecutor(len(shares), get_context("spawn")) as workers:
        traced = [bool(options.trace)] * len(shares)
        counts, fired, breaches = zip(*workers.map(_play_all, shares, traced), strict=True)
    print(f"{len(seeds)} schedules from seed {seeds[0]} in {time.monotonic() - began:.0f} s")
    for heading, parts in (("Stories and the App", counts), ("Faults fired", fired)):
        lines = (f"{count:>7}  {name}" for name, count in sum(parts, Counter()).most_common())
        print(f"\n{heading}", *lines, sep="\n")
    print()
    found = sorted(each for part in breaches for each in part)
    for promise in checks.SHARED_PROMISES:
        lines = [f"seed {seed}: {line}" for seed, broken, line in found if broken == promise]
        checks.print_promise(promise, lines, MOST_LINES)
    if found and not options.trace:
        print(f"\nSee every step of one: python -m tests.soak.schedules --trace {found[0][0]}")
    return 1 if found else 0


def _options():
    name, summary = "python -m tests.soak.schedules", __doc__.split("\n")[0]
    parser = argparse.ArgumentParser(name, description=summary)
    parser.add_argument("--count", type=int, default=1000, help="default: 1000")
    parser.add_argument("--first", type=int, default=0, metavar="SEED", help="default: 0")
    parser.add_argument("--workers", type=int, default=os.cpu_count(), help="default: one a core")
    parser.add_argument("--trace", type=int, nargs="+", metavar="SEED", help="print each event")
    options = parser.parse_args()
    if min(options.count, options.workers) < 1:
        parser.error("--count and --workers must be at least 1")
    return options


def _play_all(seeds, is_traced):
    counts, fired, breaches = Counter(), Counter(), []
    with InProcess() as host:
        gc.freeze()  # or each full collection would walk every imported module
        gc.set_threshold(50_000)
        for seed in seeds:
            try:
                schedule = play(seed, host, print if is_traced else None)
            except Exception as error:
                error.add_note(f"In the schedule of seed {seed}.")
                raise
            counts += schedule.record.counts
            counts["calls to GitHub"] += len(schedule.github.calls)
            counts["passes published"] += checks.count_passes(schedule)
            fired += schedule.fired
            breaches += [(seed, *breach) for breach in breaches_of(schedule)]
    return counts, fired, breaches


if __name__ == "__main__":
    sys.exit(main())
