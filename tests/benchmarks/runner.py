"""What the runner adds to a command: `python -m tests.benchmarks.runner [NAME ...]`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.repository import POLICY, TRUEGREEN, Checkout, isolated_environment

FILES = 100_000
PACKAGES = 50
NOTHING = [*TRUEGREEN, "run", "--kind", "build", "--", "true"]
ONE_CHECK = "checks: {build: {run: 'true', kind: build}}\n"


def measure(command, checkout, repeats):
    """The medians of seconds, CPU seconds and peak megabytes, children included."""
    # An installed package has its bytecode compiled, and a checkout may not.
    cache = str(checkout.root.parent / "bytecode")
    variables = isolated_environment(PYTHONPYCACHEPREFIX=cache, PYTHONDONTWRITEBYTECODE="")
    samples = []
    for _ in range(repeats):
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=checkout.root, env=variables, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"{command} exited with {process.returncode}")
        cpu = usage.ru_utime + usage.ru_stime
        samples.append((time.perf_counter() - started, cpu, usage.ru_maxrss / 1024))
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def paths():
    for n in range(FILES):
        ending = "md" if n % 7 == 0 else "py"
        yield f"packages/p{n % PACKAGES}/src/m{n // PACKAGES % 100}/file{n}.{ending}"


def start_up(folder):
    checkout = Checkout.create(folder / "start-up", {"a": "a"})
    for title, files in (("no policy", {}), ("a policy", {POLICY: ONE_CHECK})):
        checkout.commit(files)
        wall, cpu, _ = measure(NOTHING, checkout, 7)
        print(f"run -- true, {title}: {wall:.2f} s, {cpu:.2f} s of CPU (target 0.4 s)")


def output(folder):
    checkout = Checkout.create(folder / "output", {"a": "a"})
    report = "<testsuite><testcase name='a'/></testsuite>"
    for title, source in (("lines", "yes 'a line of output'"), ("one line", "cat /dev/zero")):
        script = f'head -c 1000000000 < <({source}); echo "{report}" > r.xml'
        command = [*TRUEGREEN, "run", "--report", "r.xml", "--", script]
        wall, cpu, peak = measure(command, checkout, 1)
        print(f"1 GB as {title}: {peak:.0f} MB (target 100 MB), {wall:.1f} s, {cpu:.1f} s of CPU")


def large_tree(folder):
    small = Checkout.create(folder / "small", {POLICY: ONE_CHECK})
    large = Checkout.create(folder / "large", {POLICY: ONE_CHECK, **dict.fromkeys(paths(), "x")})
    time.sleep(2)  # git reads again any file that is as new as the index
    large.git("update-index", "--refresh", "--force-write-index")
    status = measure(["git", "status"], large, 7)
    on_small, on_large = (measure(NOTHING, each, 7) for each in (small, large))
    for place, (title, target) in enumerate((("time", " (target 1.5 ×)"), ("CPU", ""))):
        added = on_large[place] - on_small[place]
        print(
            f"{FILES:,} files, {title}: adds {added:.2f} s, "
            f"{added / status[place]:.1f} × git status{target}"
        )


def digests(folder):
    # Imported late: on Linux a child's peak memory starts from its parent's.
    from truegreen_core.policy.inputs.digest import input_digests
    from truegreen_core.policy.inputs.listing import TreeFile
    from truegreen_core.policy.policy import Check, Policy

    checks = {
        f"p{n}": Check(
            run="true",
            inputs=(f"packages/p{n}/**" if n % 2 else f"packages/p{n}/**/*.py", "pyproject.toml"),
            depends_on=("p0",) if n else (),
        )
        for n in range(PACKAGES)
    }
    policy = Policy(checks=checks, no_impact=("docs/**", "**/*.md"))
    files = [TreeFile(path, "100644", f"{n:040x}") for n, path in enumerate(sorted(paths()))]
    started = time.process_time()
    input_digests(policy, files)
    print(f"{PACKAGES} digests of {FILES:,} files: {time.process_time() - started:.2f} s of CPU")


def main():
    benchmarks = {each.__name__: each for each in (start_up, output, large_tree, digests)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](Path(folder))


if __name__ == "__main__":
    main()
