"""Installs Truegreen as a user would, and runs it outside the checkout.

`python -m tests.packaging [--only wheel|git]`. It needs a package index. The `git+file` URL
sees committed files only.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
TIMEOUT_SECONDS = 900
LINES_SHOWN = 80
# Through these the checkout, or the caller's packages, could stand in for a missing file.
LEAKS = ("PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV")
# A command imports lazily, so running it does not show that every dependency is declared.
IMPORT_EVERYTHING = """
import importlib, pkgutil
for name in ("truegreen_core", "truegreen_app", "truegreen_simulator", "truegreen_action"):
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, name + "."):
        if not module.name.endswith((".__main__", ".migrations.env")):
            importlib.import_module(module.name)
"""
# The installed commands, with a person's token, against the installed simulator.
CHECK_AND_BACKTEST = """
import os, pathlib, subprocess, sys
from truegreen_app.cli.demo.history import NAME, write_history
from truegreen_simulator.github import GitHub
with GitHub() as github:
    write_history(github)
    os.environ.update(
        GH_TOKEN=github.user_token("maintainer", personal=True),
        TRUEGREEN_GITHUB_API_URL=github.api_url,
        XDG_CACHE_HOME=os.path.abspath("cache"),
    )
    for number, code in ((1, 0), (4, 10)):
        assert subprocess.call([sys.argv[1], "check", f"{NAME}#{number}"]) == code
    subprocess.check_call([sys.argv[1], "backtest", NAME, "--html", "page.html"])
    assert "3 of 12 merges" in pathlib.Path("page.html").read_text("utf-8")
    assert {call.method for call in github.calls} == {"GET"}
"""
LIST_FILES = "import importlib.metadata as m; print(*m.files('truegreen'), sep='\\n')"


class PackagingError(Exception):
    pass


def step(label, command, folder):
    environment = {name: value for name, value in os.environ.items() if name not in LEAKS}
    started = time.monotonic()
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PackagingError(f"{label}: {error}") from None
    if result.returncode:
        tail = "\n".join(result.stdout.splitlines()[-LINES_SHOWN:])
        raise PackagingError(f"{label} exited with {result.returncode}:\n{tail}")
    print(f"  ok  {label} ({time.monotonic() - started:.0f} s)", flush=True)
    return result.stdout


def built_wheel(folder):
    """Built from the source archive, so a file that the archive lacks shows too."""
    step("build", [sys.executable, "-m", "build", "--outdir", folder / "dist", CHECKOUT], folder)
    (wheel,) = (folder / "dist").glob("*.whl")
    return wheel


def git_url(_folder):
    return f"git+{CHECKOUT.as_uri()}"


def packaged_files():
    """Every committed file of the packages, named as in an installation."""
    command = ["git", "ls-tree", "-r", "--name-only", "HEAD", "app", "action"]
    paths = step("list the committed files", command, CHECKOUT).splitlines()
    names = (path.partition("/")[2] for path in paths)
    return {name for name in names if name.startswith("truegreen_")}


def install_and_run(source, folder):
    expected = packaged_files()
    requirement = source(folder)
    home = folder / "environment"
    venv.create(home, with_pip=True, symlinks=os.name != "nt")
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": home}))
    python = scripts / "python"
    step("pip install", [python, "-m", "pip", "install", requirement], folder)
    step("pip check", [python, "-m", "pip", "check"], folder)
    installed = step("list the installed files", [python, "-c", LIST_FILES], folder)
    if missing := expected - set(installed.splitlines()):
        raise PackagingError(f"The installation lacks {', '.join(sorted(missing))}.")
    step("import every module", [python, "-c", IMPORT_EVERYTHING], folder)
    step("truegreen --help", [scripts / "truegreen", "--help"], folder)
    step("truegreen-app --help", [scripts / "truegreen-app", "--help"], folder)
    step("truegreen-app demo", [scripts / "truegreen-app", "demo"], folder)
    command = [python, "-c", CHECK_AND_BACKTEST, scripts / "truegreen-app"]
    step("truegreen-app check and backtest", command, folder)


def main():
    sources = {"wheel": built_wheel, "git": git_url}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=sources, help="try one way to install")
    only = parser.parse_args().only
    failed = False
    for name in [only] if only else sources:
        print(f"From {name}:", flush=True)
        with tempfile.TemporaryDirectory(prefix="truegreen-packaging-") as folder:
            try:
                install_and_run(sources[name], Path(folder))
            except PackagingError as error:
                print(f"  FAILED  {error}", flush=True)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
