"""The one table of actions and commands that are known to verify nothing.

A step that can fail because of what the change holds, such as a title or label check, has no place
here. Leaving a harmless step out only keeps its job required.
"""

import re
from collections.abc import Mapping
from enum import Enum, auto

from truegreen_core.workflows.shell import SimpleCommand, split_shell
from truegreen_core.workflows.workflow import Step


class Purpose(Enum):
    UNKNOWN = auto()
    WAITS_FOR_THE_GATE = auto()
    HOUSEKEEPING = auto()
    SET_UP = auto()  # says nothing about its job


# Each organisation hosts its own copy of the Action, so it is known by its repository's name.
OWN_ACTION = re.compile(r"[\w.-]+/truegreen(-action)?@.+", re.IGNORECASE)
_ACTIONS = {
    "label": """
        actions/labeler github/issue-labeler srvaroa/labeler timonvs/pr-labeler-action
        actions-ecosystem/action-add-labels actions-ecosystem/action-remove-labels
        andymckay/labeler pascalgn/size-label-action codelytv/pr-size-labeler
        bedrockstreaming/pr-size-labeler cbrgm/pr-size-labeler-action fuxingloh/multi-labeler
        bcoe/conventional-release-labels eps1lon/actions-label-merge-conflict
        mschilde/auto-label-merge-conflicts prince-chrismc/label-merge-conflicts-action
        dessant/label-actions micnncim/action-label-syncer endbug/label-sync
        crazy-max/ghaction-github-labeler""",
    "comment": """
        peter-evans/create-or-update-comment peter-evans/commit-comment mshick/add-pr-comment
        marocchino/sticky-pull-request-comment thollander/actions-comment-pull-request
        unsplash/comment-on-pr actions-cool/maintain-one-comment readthedocs/actions/preview
        hanakai-rb/repo-sync/pr-comments-from-artifacts""",
    "greet": "actions/first-interaction wow-actions/welcome",
    "merge": """
        fastify/github-action-merge-dependabot ahmadnassri/action-dependabot-auto-merge
        pascalgn/automerge-action peter-evans/enable-pull-request-automerge
        alexwilson/enable-github-automerge-action ridedott/merge-me-action
        reitermarkus/automerge hmarr/auto-approve-action juliangruber/approve-pull-request-action
        juliangruber/merge-pull-request-action korthout/backport-action tibdex/backport""",
    "assign": """
        kentaro-m/auto-assign-action toshimaru/auto-author-assign pozil/auto-assign-issue
        hkusu/review-assign-action necojackarc/auto-request-review wow-actions/auto-assign
        actions-ecosystem/action-add-assignees actions/add-to-project
        alex-page/github-project-automation-plus""",
    "tidy": """
        actions/stale dessant/lock-threads styfle/cancel-workflow-action
        liskin/gh-workflow-keepalive""",
    "draft a release": """
        release-drafter/release-drafter release-drafter/release-drafter/autolabeler
        toolmantim/release-drafter""",
    "upload coverage": """
        codecov/codecov-action codecov/test-results-action coverallsapp/github-action
        codacy/codacy-coverage-reporter-action qltysh/qlty-action/coverage""",
    "notify": """
        slackapi/slack-github-action 8398a7/action-slack rtcamp/action-slack-notify
        tokorom/action-slack-incoming-webhook ilshidur/action-discord
        sarisia/actions-status-discord appleboy/telegram-action""",
}
_SET_UP_ACTIONS = """
    actions/checkout actions/download-artifact dawidd6/action-download-artifact
    actions/create-github-app-token tibdex/github-app-token step-security/harden-runner
    actions/setup-node actions/setup-python dependabot/fetch-metadata peter-evans/find-comment"""
# Those that wait for every check, each with its inputs that choose some or leave some out.
_WAITING_ACTIONS = {
    "lewagon/wait-on-check-action": ("check-name check-regexp", "ignore-checks"),
    "fountainhead/action-wait-for-check": ("checkname", ""),
    "poseidon/wait-for-status-checks": ("match_pattern", "ignore ignore_pattern"),
    "wechuli/allcheckspassed": ("checks_include", "checks_exclude"),
    "upsidr/merge-gatekeeper": ("", "ignored"),
}
_COMMANDS = {
    Purpose.WAITS_FOR_THE_GATE: r"gh pr checks .*--watch",
    Purpose.HOUSEKEEPING: (
        r"gh (pr (merge|review|comment|edit|ready)|issue (comment|edit)|label create"
        r"|project item-add)|codecov(cli (upload-process|do-upload))?|coveralls"
    ),
    Purpose.SET_UP: r"echo|printf|sleep|true|set|fi|else|then|[()]|(el)?if \[\[?|gh pr checkout",
}
# What a script of `actions/github-script` may call.
_SCRIPT_CALLS = {
    Purpose.HOUSEKEEPING: (
        r"github(\.rest)?\.(issues\.((create|update|delete)Comment|(add|set)Labels|removeLabel"
        r"|addAssignees)|pulls\.(requestReviewers|createReview|merge))"
    ),
    Purpose.SET_UP: (
        r"github(\.rest)?\.(issues|pulls)\.(get|list)\w*|console\.log|core\.info|if|for|"
        r"|[\w.]*\.(find|some|filter|map|includes|startsWith|join|push)"
    ),
}

_PURPOSES = {
    **dict.fromkeys(" ".join(_ACTIONS.values()).split(), Purpose.HOUSEKEEPING),
    **dict.fromkeys(_SET_UP_ACTIONS.split(), Purpose.SET_UP),
}
_GATE = "truegreen"
_MATCHES_ANY = (".*", ".+", "^.*$")
_ANOTHER_COMMIT = re.compile(r"^[^$]+$|base|default_branch")
# As `fail_if_xl` does. One such as `fail_ci_if_error` is about the upload, and not the change.
_MAKES_IT_A_CHECK = re.compile(r"fail(?!.*error)|threshold")
_EXPRESSION = re.compile(r"\$\{\{[^{}]*\}\}")
_HIDDEN_COMMAND = re.compile(r"(?<!\\)(`|\$\((?!cat [\w./-]+\)))|:\?")
_CALL = re.compile(r"(?<![\w.$])([\w.$]*+)\(")
_SCRIPT_FAILS = re.compile(r"\b(throw|process|setFailed|require|import|exec|assert)\b")


def purpose_of(step: Step) -> Purpose:
    if step.uses is None:
        return _of_shell(step.run or "")
    action = step.uses.partition("@")[0].strip().lower()
    if OWN_ACTION.fullmatch(step.uses.strip()):
        is_waiting = (step.inputs.get("mode"), step.inputs.get("stage")) == ("wait", "merge")
        is_for_its_commit = "TRUEGREEN_COMMIT" not in step.env
        return Purpose.WAITS_FOR_THE_GATE if is_waiting and is_for_its_commit else Purpose.UNKNOWN
    if action in _WAITING_ACTIONS:
        return _of_waiting(step, *_WAITING_ACTIONS[action])
    if action == "actions/github-script":
        return _of_script(step.inputs.get("script", ""))
    return purpose_by_name(action, step.inputs)


def purpose_by_name(action: str, inputs: Mapping[str, object]) -> Purpose:
    """Of an action that neither waits nor runs a script. `action` is in lower case."""
    switched_on = (name.lower() for name, value in inputs.items() if str(value).lower() != "false")
    if any(map(_MAKES_IT_A_CHECK.search, switched_on)):
        return Purpose.UNKNOWN
    return _PURPOSES.get(action, Purpose.UNKNOWN)


def _of_waiting(step: Step, choosing: str, leaving_out: str) -> Purpose:
    chosen, left_out = (
        "".join(step.inputs.get(name, "") for name in names.split()).strip().lower()
        for names in (choosing, leaving_out)
    )
    if _ANOTHER_COMMIT.search(step.inputs.get("ref", "")):
        return Purpose.SET_UP
    is_chosen = not chosen or _GATE in chosen or chosen in _MATCHES_ANY
    return Purpose.WAITS_FOR_THE_GATE if is_chosen and _GATE not in left_out else Purpose.SET_UP


def _of_shell(script: str) -> Purpose:
    script = _EXPRESSION.sub("$EXPRESSION", script)
    if _HIDDEN_COMMAND.search(script):
        return Purpose.UNKNOWN
    return _weightiest({_of_command(command) for command in split_shell(script)})


def _of_command(command: SimpleCommand) -> Purpose:
    if command.is_unclosed:
        return Purpose.UNKNOWN
    if not command.words:  # a here-document
        return Purpose.SET_UP
    line = " ".join(command.words).removeprefix("then ").removeprefix("else ")
    known = (each for each, start in _COMMANDS.items() if re.match(f"({start})( |$)", line))
    return next(known, Purpose.UNKNOWN)


def _of_script(script: str) -> Purpose:
    def of_call(name: str) -> Purpose:
        known = (each for each, names in _SCRIPT_CALLS.items() if re.fullmatch(names, name))
        return next(known, Purpose.UNKNOWN)

    if _SCRIPT_FAILS.search(script):
        return Purpose.UNKNOWN
    return _weightiest({of_call(name) for name in _CALL.findall(script)})


def _weightiest(purposes: set[Purpose]) -> Purpose:
    return next((each for each in Purpose if each in purposes), Purpose.UNKNOWN)
