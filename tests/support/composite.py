"""Executes the steps of the real action.yml for a simulated job, as GitHub's runner would.

    machine = Machine(run.job("test"), tmp_path)
    assert machine.use({"run": "pytest"}).outputs["outcome"] == "pass"

Only the nested actions are stand-ins. So that no package index is needed, the job starts as if an
earlier use had built the private environment, with just the pinned packages in it.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import venv
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote

from tests.support.repository import isolated_environment
from truegreen_core.documents.yaml import load_yaml
from truegreen_core.exchange.submission import Submission
from truegreen_core.workflows.expressions.conditions import decide
from truegreen_core.workflows.expressions.templates import resolve
from truegreen_core.workflows.expressions.values import Known, Truth, Unknown, to_text

ROOT = Path(__file__).parents[2]
SHELLS = {"bash": ["bash", "--noprofile", "--norc", "-e", "-o", "pipefail"], "sh": ["sh", "-e"]}
_COMMAND = re.compile(r"\s*::([^ :]+)(?: (.*?))?::(.*)")
_OLD_COMMAND = re.compile(r"##\[([^ \]]+)(?: (.*?))?\](.*)")


def action_definition(root=ROOT):
    return load_yaml("action.yml", (root / "action.yml").read_bytes()).data


def pinned_names():
    return set(re.findall(r"^([\w-]+)==", (ROOT / "requirements/action.txt").read_text(), re.M))


@cache
def _pinned_paths():
    return {
        Path(each.locate_file(file.parts[0]))
        for each in map(distribution, pinned_names())
        for file in each.files
        if file.parts[0] not in ("..", "__pycache__")
    }


def link_pinned_packages(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for path in _pinned_paths():
        (folder / path.name).symlink_to(path)


@dataclass
class Command:
    name: str
    properties: dict
    data: str


@dataclass
class Result:
    """One use of the Action. `log` is what a reader sees: no commands, and secrets masked."""

    passed: bool = True
    exit_code: int = 0
    outputs: dict = field(default_factory=dict)
    summary: str = ""
    log: str = ""
    commands: list = field(default_factory=list)
    uploads: dict = field(default_factory=dict)  # each artifact's files, by its name
    nested: list = field(default_factory=list)  # the nested actions that ran

    def messages(self, name):
        return [each.data for each in self.commands if each.name == name]

    @property
    def submission(self):
        (files,) = self.uploads.values()
        (content,) = files.values()
        return Submission.model_validate_json(content)

    @property
    def receipt(self):
        (receipt,) = self.submission.receipts
        return receipt

    def read_log(self, lines, on_line=lambda line: None):
        """Follows the runner's rules for workflow commands."""
        resume = None
        for line in lines:
            found = _COMMAND.match(line) or _OLD_COMMAND.search(line)
            if found and found[1] == resume:
                resume = None
            elif found and resume is None:
                pairs = (pair.split("=", 1) for pair in (found[2] or "").split(",") if pair)
                command = Command(found[1], {k: unquote(v) for k, v in pairs}, unquote(found[3]))
                resume = command.data if command.name == "stop-commands" else None
                self.commands.append(command)
            else:
                for secret in self.messages("add-mask"):
                    line = line.replace(secret, "***")
                self.log += line
                on_line(line)
        assert resume is None or not self.passed, "The step left workflow commands stopped."


class Machine:
    """The runner of one job. `variables` is the job's `env`."""

    def __init__(
        self, job, folder, *, id_token=True, checkout=True, depth=1, matrix=None, prepared=True
    ):
        self.job, self.matrix, self.action = job, matrix, ROOT
        self.container, self.failing = None, set()  # a container's id; the nested actions that fail
        self.workspace = Path(tempfile.mkdtemp(prefix="workspace ", dir=folder)).resolve()
        if checkout:
            job.checkout(self.workspace, depth=depth)
        self.variables = isolated_environment(
            **job.environment(id_token=id_token, workspace=self.workspace),
            PIP_NO_INDEX="1",
            TRUEGREEN_PYTHON_MIRROR="file:///absent",
            PYTEST_DISABLE_PLUGIN_AUTOLOAD="1",
        )
        self.temp = Path(self.variables["RUNNER_TEMP"])
        if prepared:
            self._prepare()

    def use(self, inputs=None, *, on_line=None, upload=True):
        """`on_line(line, process)` sees each line as it is logged, and may cancel the step."""
        definition, result = action_definition(self.action), Result()
        assert set(inputs or ()) <= set(definition["inputs"]), "The Action has no such input."
        defaults = {name: each.get("default", "") for name, each in definition["inputs"].items()}
        steps = {}
        for step in definition["runs"]["steps"]:
            context = self._context(defaults | (inputs or {}), steps)
            status = {"success": Truth.of(result.passed), "failure": Truth.of(not result.passed)}
            runs = decide(step.get("if"), context, status)
            assert runs is not Truth.UNKNOWN
            outcome = "success"
            if runs is Truth.FALSE:
                outputs, outcome = {}, "skipped"
            elif step.get("uses", "").partition("@")[0] in self.failing:
                outputs, outcome = {}, "failure"
                result.passed &= step.get("continue-on-error", False)
            elif "uses" in step:
                outputs = self._nested(step, _texts(step["with"], context), result, upload)
            else:
                outputs = self._script(step, context, result, on_line)
            steps[step.get("id", "")] = Known(outputs=Known(outputs), outcome=outcome)
        values = {name: each["value"] for name, each in definition["outputs"].items()}
        result.outputs = _texts(values, self._context({}, steps))
        return result

    def plain_step(self, script):
        """What a `run` step with `shell: bash` logs in this job."""
        result = Result()
        self._run("bash", script, self.variables, result, None)
        return result.log

    def _context(self, inputs, steps):
        return {
            "inputs": Known(inputs),
            "steps": Known(steps),
            "github": Known(token=self.variables["GITHUB_TOKEN"]),
            "job": Known(check_run_id=self.job.id, container=Known(id=self.container)),
            "matrix": self.matrix and Known(self.matrix),
        }

    def _script(self, step, context, result, on_line):
        own = _texts(step.get("env", {}), context)
        files = Path(tempfile.mkdtemp(dir=self.temp))
        output, summary = files / "output", files / "summary"
        output.touch()
        summary.touch()
        variables = {
            **self.variables,
            **own,
            "GITHUB_ACTION_PATH": str(self.action),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_STEP_SUMMARY": str(summary),
        }
        self._run(resolve(step["shell"], context), step["run"], variables, result, on_line)
        result.summary += summary.read_text("utf-8")
        return read_outputs(output)

    def _run(self, shell, script, variables, result, on_line):
        path = self.temp / f"{os.urandom(8).hex()}.sh"
        path.write_text(script)
        with subprocess.Popen(
            [*SHELLS[shell], path],
            cwd=self.workspace,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process:

            def lines():
                yield from process.stdout
                result.passed &= process.wait() == 0
                result.exit_code = result.exit_code or process.returncode

            result.read_log(lines(), lambda line: on_line and on_line(line, process))

    def _nested(self, step, given, result, upload):
        name = step["uses"].partition("@")[0]
        result.nested.append(name)
        if name == "actions/setup-python":
            assert given["update-environment"] == "false", "It would change the job's PATH."
            return {"python-path": os.path.realpath(sys.executable)}
        assert name == "actions/upload-artifact"
        assert not set(given["name"]) & set('":<>|*?\\/\r\n')
        path = Path(given["path"])
        result.uploads[given["name"]] = {path.name: path.read_bytes()}
        if upload:
            self.job.run.upload_artifact(given["name"], result.uploads[given["name"]])
        return {}

    def _prepare(self):
        environment = self.temp / "truegreen" / "python-earlier"
        venv.create(environment, symlinks=True)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)}))
        link_pinned_packages(packages)
        (packages / "truegreen.pth").write_text(f"{ROOT / 'action'}\n{ROOT / 'app'}\n")
        (environment / "stamp").write_text(
            f"{ROOT}\n{(ROOT / 'requirements/action.txt').read_text()}"
        )


def read_outputs(path):
    entries = re.finditer(
        r"^([\w-]+)(?:=([^\n]*)|<<(\w+)\n(.*?)\n\3)$", path.read_text("utf-8"), re.M | re.S
    )
    return {each[1]: each[4] if each[3] else each[2] for each in entries}


def _texts(written, context):
    values = {name: resolve(value, context) for name, value in written.items()}
    assert not any(isinstance(value, Unknown) for value in values.values())
    return {name: to_text(value) for name, value in values.items()}
