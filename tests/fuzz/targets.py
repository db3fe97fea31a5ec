"""Each parser of the project's own, as a function of bytes that raises only if the parser is wrong.

A refusal of the documented kind is a right answer. Two inputs in one are parted by a zero byte.
"""

import io
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.fuzz import samples
from tests.support.counting import count, report_files
from tests.support.workflow_files import PATH, PULL_REQUEST
from truegreen_action.agents.matching import matching_checks
from truegreen_app.gates.commands.comments import MAX_COMMANDS, parse_commands
from truegreen_app.gather.receipts.submissions import read_submission
from truegreen_app.gather.receipts.unpacking import unpack
from truegreen_app.refusals import RefusedError
from truegreen_core.documents.yaml import load_yaml
from truegreen_core.errors import InvalidFileError
from truegreen_core.exchange.submission import ARTIFACT_FILE, MAX_SUBMISSION_BYTES
from truegreen_core.policy.globs import GlobSet, InvalidGlobError
from truegreen_core.policy.load import extends_reference, load_policy
from truegreen_core.policy.policy import DEFAULT_PATH
from truegreen_core.receipts.test_set import TestSet
from truegreen_core.workflows.expected import expand
from truegreen_core.workflows.expressions.conditions import decide
from truegreen_core.workflows.expressions.templates import resolve
from truegreen_core.workflows.expressions.values import Known, Truth
from truegreen_core.workflows.patterns import PatternList
from truegreen_core.workflows.workflow import parse_workflow

PASSING = {"success": Truth.TRUE, "failure": Truth.FALSE, "cancelled": Truth.FALSE}
CONTEXT = PULL_REQUEST | {"matrix": Known(os="linux", n=3.5, list=[1, "a", None, {"b": True}])}
CHECKS = {"unit": ("pytest", "."), "web": ("npm ci && npm run test", "web")}
ROOT = Path("/project")


class Target(NamedTuple):
    check: Callable[[bytes], None]
    samples: list[bytes]


def _parts(data, how_many):
    return [*data.split(b"\0", how_many - 1), *[b""] * how_many][:how_many]


def _texts(data, how_many):
    return [part.decode(errors="replace") for part in _parts(data, how_many)]


def expressions(data):
    """Learning what was unknown never turns a certain answer round."""
    (text,) = _texts(data, 1)
    resolve(text, CONTEXT)
    before = decide(text, CONTEXT, PASSING)
    for value in ("", "1", "[1]"):
        after = decide(text, CONTEXT | {"vars": Known(A=value)}, PASSING)
        assert {before, after} != {Truth.TRUE, Truth.FALSE}


def patterns(data):
    pattern, name = _texts(data, 2)
    pattern = pattern.lstrip("!")
    assert not PatternList([pattern, f"!{pattern}"]).matches(name)
    assert PatternList([f"!{pattern}", pattern]).matches(name) == PatternList([pattern]).matches(
        name
    )


def globs(data):
    pattern, path = _texts(data, 2)
    with suppress(InvalidGlobError):
        alone = GlobSet([pattern]).matches(path)
        assert GlobSet([pattern, "other"]).matches("other")
        assert GlobSet([pattern, pattern]).matches(path) == alone


def _accepted(read):
    """None for a refusal, which must be fit to show and to store."""
    try:
        return read()
    except InvalidFileError as refusal:
        assert refusal.problems
        assert all(problem.cause.encode() and problem.line != 0 for problem in refusal.problems)
        return None


def yaml(data):
    if document := _accepted(lambda: load_yaml(PATH, data)):
        assert (document.line("jobs", 0) or 1) >= 1


def policy(data):
    _accepted(lambda: extends_reference(DEFAULT_PATH, data))
    if loaded := _accepted(lambda: load_policy(DEFAULT_PATH, data)):
        assert type(loaded).model_validate_json(loaded.model_dump_json()) == loaded
        assert all(check.definition for check in loaded.checks.values())


def workflows(data):
    def parse(content):
        return parse_workflow(load_yaml(PATH, content))

    caller, called = _parts(data, 2)
    if not (workflow := _accepted(lambda: parse(caller))):
        return
    for trigger in workflow.triggers.values():
        trigger.accepts_branch("main")
        trigger.matching_path(["src/a.py"])
    callee = _accepted(lambda: parse(called))
    for job in _accepted(lambda: expand(workflow, PULL_REQUEST, lambda *_: callee)) or ():
        assert job.should_run(dict.fromkeys(workflow.jobs, "success")) in Truth
        assert all(leg.name.matches(leg.name.text) for leg in job.legs)


def _assert_sound(result):
    if result.tests:
        assert TestSet.model_validate_json(result.tests.model_dump_json()) == result.tests
    executed = result.tests.executed if result.tests else 0
    assert executed or result.shows_failure or result.note
    assert not (executed and (result.nothing_selected or result.nothing_to_collect))


@cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="truegreen-fuzz-")


def reports(data):
    _assert_sound(count(reports=report_files(Path(_scratch().name), data)))


def summaries(data):
    """The count does not depend on where the pipe happened to cut the output."""
    command, out, err = _parts(data, 3)
    command = command.decode(errors="surrogateescape")
    whole = count(command, out, err)
    _assert_sound(whole)
    assert count(command, out, err, chunk=37) == whole


def commands(data):
    (text,) = _texts(data, 1)
    matched = matching_checks(CHECKS, text, ROOT, ROOT)
    assert set(matched) <= CHECKS.keys()
    matching_checks({"any": (text, ".")}, "pytest", ROOT, ROOT)


def comments(data):
    """Nothing that is quoted whole is a command."""
    (text,) = _texts(data, 1)
    assert len(parse_commands(text)) <= MAX_COMMANDS
    assert not parse_commands("".join(f"> {line}" for line in text.splitlines(keepends=True)))


def artifacts(data):
    with suppress(RefusedError):
        assert len(unpack(data)) <= MAX_SUBMISSION_BYTES


def submissions(data):
    try:
        accepted = read_submission(data)
    except RefusedError as error:
        assert error.refusal.model_dump_json()
    else:
        assert read_submission(accepted.model_dump_json().encode()) == accepted


def _zipped(method):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in (ARTIFACT_FILE, "é.txt"):
            archive.writestr(zipfile.ZipInfo(name), b'{"version": 1}' * 3, method)
    return packed.getvalue()


TARGETS = {
    check.__name__: Target(check, [s if isinstance(s, bytes) else s.encode() for s in texts])
    for check, texts in {
        expressions: samples.EXPRESSIONS,
        patterns: samples.PATTERNS,
        globs: samples.GLOBS,
        yaml: [*samples.YAML, *samples.POLICIES],
        policy: samples.POLICIES,
        workflows: samples.WORKFLOWS,
        reports: samples.REPORTS,
        summaries: samples.SUMMARIES,
        commands: samples.COMMANDS,
        comments: samples.COMMENTS,
        artifacts: [_zipped(zipfile.ZIP_STORED), _zipped(zipfile.ZIP_DEFLATED)],
        submissions: samples.SUBMISSIONS,
    }.items()
}
