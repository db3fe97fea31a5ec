"""Runs the benchmarks one after the other: `python -m tests.benchmarks [NAME…]`."""

import argparse
import os
import platform
import re
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import psutil

FOLDER = Path(__file__).parent


def benchmarks():
    """Every module here that has a `main`."""
    modules = sorted(FOLDER.glob("[a-z]*.py"))
    return [path.stem for path in modules if "\ndef main(" in path.read_text()]


def describe_machine():
    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"model name\s*: (.+)", details.read_text())
    memory = psutil.virtual_memory().total / 2**30
    print(f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GB")
    print(
        f"{platform.system()}, Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )
    print(f"Load average at the start: {os.getloadavg()[0]:.1f}")


def run(name):
    """In a process of its own, so that no benchmark inherits another's memory or threads."""
    print(f"\n== {name}", flush=True)
    started = time.perf_counter()
    command = [sys.executable, "-m", f"{__package__}.{name}"]
    code = subprocess.run(command, cwd=FOLDER.parents[1], check=False).returncode
    print(f"({time.perf_counter() - started:.0f} s)")
    return code == 0


def main():
    known = benchmarks()
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(known)}")
    names = parser.parse_args().names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no benchmark is called {unknown[0]}. Choose from {', '.join(known)}")
    describe_machine()
    failed = [name for name in names if not run(name)]
    print(f"\nEnded with a miss or an error: {', '.join(failed) or 'none'}")
    return 1 if failed else 0


if __name__ == "__main__":
    raise SystemExit(main())
