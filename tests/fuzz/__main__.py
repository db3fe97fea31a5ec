"""Fuzzes the project's parsers: guided by coverage if atheris is installed, and blindly if not.

python -m tests.fuzz [TARGET] [--seconds N] [--seed N]
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

PACKAGES = ["truegreen_core", "truegreen_action", "truegreen_app"]
HANG_SECONDS = 20
MOST_BYTES = 8_192


def main():
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__.split("\n")[0])
    parser.add_argument("target", nargs="?", help="default: all")
    parser.add_argument("--seconds", type=int, default=20, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--worker", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        return _work(options)
    from tests.fuzz.targets import TARGETS

    if options.target not in (None, *TARGETS):
        parser.error(f"the targets are {', '.join(TARGETS)}")
    if options.seconds < 1:
        parser.error("--seconds must be at least 1")
    if not find_spec("atheris"):
        print("Without atheris no coverage guides this run. `pip install atheris` adds it.")
    failed = [name for name in TARGETS if options.target in (None, name) and _fails(name, options)]
    return 1 if failed else 0


def _fails(name, options):
    """libFuzzer ends its process, so each target gets one of its own."""
    with tempfile.TemporaryDirectory(prefix="truegreen-fuzz-") as folder:
        arguments = [f"--seconds={options.seconds}", f"--seed={options.seed}", f"--worker={folder}"]
        command = [sys.executable, "-m", "tests.fuzz", name, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if not done.returncode:
            summary = re.findall(r"^#(\d+)\s+DONE( +cov: \d+)?", done.stderr, re.MULTILINE)[-1]
            print(f"ok      {name}: {summary[0]} inputs{summary[1]}", flush=True)
            return False
        print(f"FAILED  {name}\n{done.stdout or done.stderr[-3_000:]}")
        if (found := Path(folder, "found")).exists():
            print(f"The input: {found.read_bytes()!r}", flush=True)
    return True


def _work(options):
    tempfile.tempdir = str(options.worker)  # libFuzzer runs no clean-up at exit
    if not find_spec("atheris"):
        return _blindly(options)
    import atheris

    with atheris.instrument_imports(include=PACKAGES):
        from tests.fuzz.mutation import mutated
        from tests.fuzz.targets import TARGETS
    target, corpus = TARGETS[options.target], options.worker / "corpus"
    corpus.mkdir()
    for number, sample in enumerate(target.samples):
        (corpus / str(number)).write_bytes(sample)

    def mutate(data, most_bytes, seed):
        dice = random.Random(seed)
        changed = mutated(dice, [data]) if seed % 2 else atheris.Mutate(data, most_bytes)
        return changed[:most_bytes]

    flags = {
        "max_total_time": options.seconds,
        "seed": options.seed,
        "timeout": HANG_SECONDS,
        "max_len": MOST_BYTES,
        "len_control": 0,
        "exact_artifact_path": options.worker / "found",
    }
    arguments = [sys.argv[0], *(f"-{name}={value}" for name, value in flags.items()), str(corpus)]
    atheris.Setup(arguments, atheris.instrument_func(target.check), custom_mutator=mutate)
    return atheris.Fuzz()


def _blindly(options):
    from tests.fuzz.mutation import mutated
    from tests.fuzz.targets import TARGETS

    target, dice = TARGETS[options.target], random.Random(options.seed)
    deadline, tried = time.monotonic() + options.seconds, 0
    while time.monotonic() < deadline:
        data, tried = mutated(dice, target.samples), tried + 1
        try:
            target.check(data)
        except Exception:
            (options.worker / "found").write_bytes(data)
            raise
    print(f"#{tried} DONE", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
