"""Answers an agent's hooks. Up to a match with a check, it imports nothing heavy."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from truegreen_action.agents.catalogue import cached_catalogue
from truegreen_action.agents.matching import matching_checks
from truegreen_action.agents.session_start import note_start
from truegreen_action.git.repository import Repository

_STOP_EVENTS = ("stop", "subagentstop")


class Reply(NamedTuple):
    denies: bool = False
    message: str = ""
    is_for_agent: bool = False  # advice on a command that may run, and not a note for the user


def answer_hook(payload: Mapping[str, Any], *, is_stop: bool, base_ref: str | None) -> Reply:
    event = str(payload.get("hook_event_name", "")).lower()
    is_stop = is_stop or event in _STOP_EVENTS or "stop_hook_active" in payload
    command = "" if is_stop or event.startswith("post") else _command(payload)
    if not (is_stop or command):
        return Reply()
    folder = Path(_text(payload, "cwd") or ".").resolve()
    repository = Repository.find(folder)
    if repository is None:
        return Reply()
    session = _text(payload, "session_id")
    if is_stop:
        from truegreen_action.agents.stop import judge_stop

        was_refused = payload.get("stop_hook_active") is True
        return Reply(*judge_stop(repository, base_ref, session or "", was_refused=was_refused))
    if session:
        note_start(repository, session)
    if not matching_checks(cached_catalogue(repository), command, repository.root, folder):
        return Reply()
    return _before_a_check(command, folder, base_ref, session)


def _before_a_check(command: str, folder: Path, base_ref: str | None, session: str | None) -> Reply:
    from truegreen_action.agents.admit import admit_command
    from truegreen_action.ledger.work import WorkLabels
    from truegreen_action.planning.admission import Admission
    from truegreen_action.runner.workspace import open_workspace
    from truegreen_core.planning.admission.decision import Answer

    workspace = open_workspace(folder, base_ref)
    admission = Admission(workspace, "hook", WorkLabels(session_id=session), base_ref=base_ref)
    ruling = admit_command(admission, command, folder)
    return Reply(ruling.deciding.answer is Answer.DENY, ruling.text, is_for_agent=True)


def _command(payload: Mapping[str, Any]) -> str:
    tool_input = payload.get("tool_input")
    command = tool_input.get("command") if isinstance(tool_input, dict) else None
    if isinstance(command, list):
        return shlex.join(map(str, command))
    return command if isinstance(command, str) else ""


def _text(payload: Mapping[str, Any], key: str) -> str | None:
    return value if isinstance(value := payload.get(key), str) else None
