"""The steps of action.yml, as real processes."""

import hashlib
import json
import os
import platform
import shlex
import shutil
import signal
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.support.composite import ROOT, Machine, link_pinned_packages
from tests.support.repository import POLICY, Checkout
from truegreen_core.exchange.submission import ARTIFACT_FILE, ARTIFACT_PREFIX

BUILD = {"run": "true", "kind": "build"}
PER_STEP = {"_", "SHLVL", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"}


def variables_in(log):
    (line,) = (line for line in log.splitlines() if line.startswith("{"))
    return {name: value for name, value in json.loads(line).items() if name not in PER_STEP}


@pytest.mark.parametrize("own", [{}, {"LC_CTYPE": "C", "LD_LIBRARY_PATH": "", "INPUT_FILE": "x"}])
def test_the_command_sees_the_variables_of_a_plain_step(job_of, tmp_path, own):
    shadow = "raise SystemExit('imported from the job')"
    names = ("pydantic.py", "truegreen_action.py", "lib/pydantic.py", "lib/sitecustomize.py")
    machine = Machine(job_of(dict.fromkeys(names, shadow)), tmp_path)
    for name in ("LANG", "LC_ALL", "LC_CTYPE"):
        machine.variables.pop(name, None)
    machine.variables |= {"PYTHONPATH": "lib", "PYTHONHOME": "absent", **own}
    show = "import os, json; print(json.dumps(dict(os.environ)))"
    script = f"LC_ALL=C {shlex.quote(sys.executable)} -I -c '{show}'"
    result = machine.use({"run": script, "kind": "build"})
    assert result.passed, result.log
    assert variables_in(result.log) == variables_in(machine.plain_step(script))
    assert Path(machine.variables["GITHUB_ENV"]).read_text() == ""
    assert Path(machine.variables["GITHUB_PATH"]).read_text() == ""


def test_the_artifact_names_its_job_and_each_leg_has_its_own_variant(job_of, tmp_path):
    job = job_of()
    machine = Machine(job, tmp_path, matrix={"python": 3.12, "os": "linux", "tags": "a, b"})
    result = machine.use(BUILD)
    ((name, files),) = result.uploads.items()
    assert name.startswith(f"{ARTIFACT_PREFIX}1-{job.id}-")
    assert list(files) == [ARTIFACT_FILE]
    claim = result.submission.job
    assert (claim.run_id, claim.check_run_id, claim.key) == (job.run.id, job.id, "test")
    assert result.receipt.variant == 'test (os=linux, python=3.12, tags="a, b")'
    assert result.receipt.confinement == "hosted-runner"
    assert Checkout(machine.workspace).git("status", "--porcelain", "--ignored") == ""


def test_a_command_is_matched_with_its_check_in_any_locale(job_of, tmp_path):
    machine = Machine(job_of({POLICY: "checks: {unit: {run: echo café, kind: build}}"}), tmp_path)
    machine.variables |= {"LC_ALL": "C", "PYTHONUTF8": "0"}
    result = machine.use({"run": "echo café"})
    assert (result.passed, result.receipt.check) == (True, "unit")
    assert "\ncafé\n" in result.log


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_cancelled_step_still_uploads_its_receipts(job_of, tmp_path, number):
    policy = """checks:
      done: {run: "true", kind: build}
      slow: {run: "while echo waiting; do sleep 0.1; done", kind: build}
      late: {run: "true", kind: build}"""

    def cancel(line, process):
        if line == "waiting\n":
            process.send_signal(number)

    result = Machine(job_of({POLICY: policy}), tmp_path).use(on_line=cancel)
    stopped = [("slow", "killed")] if number is signal.SIGINT else []
    causes = [(each.check, each.cause) for each in result.submission.receipts]
    assert causes == [("done", None), *stopped, (None, "killed")]
    assert not result.passed


@pytest.fixture
def bare_machine(job_of, tmp_path):
    """A runner with only old Pythons, and a copy of the Action that pins one local wheel."""
    machine = Machine(job_of(), tmp_path, prepared=False)
    machine.action = action = tmp_path / "the action é"
    for name in ("action/bootstrap", "action/truegreen_action", "app/truegreen_core"):
        shutil.copytree(ROOT / name, action / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "action.yml", action)
    link_pinned_packages(tmp_path / "packages")
    wheel = tmp_path / "pinned-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("pinned.pth", str(tmp_path / "packages"))
        info = "pinned-1.dist-info"
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: pinned\nVersion: 1\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    Checkout(action).write({"requirements/action.txt": f"pinned==1 --hash=sha256:{digest}\n"})
    shutil.copy(ROOT / "requirements/python.sha256", action / "requirements")
    for name in ("python", "python3", *(f"python3.{minor}" for minor in range(11, 15))):
        Checkout(tmp_path).write({f"old/{name}": "#!/bin/sh\nexit 1\n"})
        (tmp_path / "old" / name).chmod(0o755)
    machine.variables |= {
        "PATH": f"{tmp_path / 'old'}{os.pathsep}{machine.variables['PATH']}",
        "PIP_FIND_LINKS": str(tmp_path),
        "PIP_TARGET": str(machine.workspace / "vendor"),
    }
    return machine


def test_python_is_downloaded_once_where_the_runner_has_none_that_suits(bare_machine):
    script = {"run": 'test -z "${LD_LIBRARY_PATH+set}"', "kind": "build"}
    bare_machine.variables.pop("LD_LIBRARY_PATH", None)
    first, second = bare_machine.use(script), bare_machine.use(script)
    assert (first.passed, second.passed) == (True, True), first.log
    assert first.nested == ["actions/setup-python", "actions/upload-artifact"]
    assert second.nested == ["actions/upload-artifact"]
    assert len(list(bare_machine.temp.glob("truegreen/python-*"))) == 1
    assert list(bare_machine.action.rglob("__pycache__")) == []


def test_a_package_with_another_hash_stops_the_step(bare_machine):
    pins = f"pinned==1 --hash=sha256:{'0' * 64}\n"
    (bare_machine.action / "requirements/action.txt").write_text(pins)
    result = bare_machine.use(BUILD)
    assert not result.passed
    assert "DO NOT MATCH THE HASHES" in result.log
    assert "could not install its dependencies" in result.messages("error")[0]


def offer_portable_python(machine, folder, pinned=None):
    """A mirror, and a pin for its archive, whose Python is this one."""
    name = f"cpython-{platform.machine()}-unknown-linux-gnu-install.tar.gz"
    link = tarfile.TarInfo("python/bin/python3")
    link.type, link.linkname = tarfile.SYMTYPE, os.path.realpath(sys.executable)
    with tarfile.open(folder / name, "w:gz") as archive:
        archive.addfile(link)
    digest = pinned or hashlib.sha256((folder / name).read_bytes()).hexdigest()
    (machine.action / "requirements/python.sha256").write_text(f"{digest}  {name}\n")
    machine.variables["TRUEGREEN_PYTHON_MIRROR"] = folder.as_uri()
    machine.container, machine.failing = "debian", {"actions/setup-python"}


@pytest.mark.skipif(sys.platform != "linux", reason="Job containers run on Linux.")
def test_a_container_with_no_python_gets_a_portable_one(bare_machine, tmp_path):
    offer_portable_python(bare_machine, tmp_path)
    result = bare_machine.use(BUILD)
    assert (result.passed, result.receipt.outcome) == (True, "pass"), result.log


@pytest.mark.skipif(sys.platform != "linux", reason="Job containers run on Linux.")
def test_a_python_with_another_hash_is_not_unpacked_and_no_index_is_blamed(bare_machine, tmp_path):
    offer_portable_python(bare_machine, tmp_path, pinned="0" * 64)
    result = bare_machine.use(BUILD)
    assert not result.passed
    assert "is not used: its SHA-256 is" in result.log
    assert list(bare_machine.temp.glob("truegreen/portable-*/python")) == []
    (error,) = result.messages("error")
    assert error.startswith("This job has no CPython 3.11 or later")


@pytest.mark.parametrize(("mode", "level"), [("enforce", "error"), ("report", "warning")])
def test_a_full_artifact_quota_is_explained(job_of, tmp_path, mode, level):
    machine = Machine(job_of({POLICY: f"mode: {mode}"}), tmp_path)
    machine.failing = {"actions/upload-artifact"}
    result = machine.use(BUILD)
    assert "app-url" in result.messages(level)[0]
    assert result.passed is (mode == "report")


def test_the_exit_code_and_the_commands_outputs_leave_the_action(job_of, tmp_path):
    script = 'echo version=1 >> "$GITHUB_OUTPUT"; exit 7'
    result = Machine(job_of(), tmp_path).use({"run": script})
    assert (result.exit_code, result.outputs["exit-code"]) == (7, "7")
    assert json.loads(result.outputs["outputs"]) == {"version": "1"}
