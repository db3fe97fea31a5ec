"""The steps that are known only to ship what was built. Leaving one out keeps it required."""

import re
from collections.abc import Collection, Iterator

from truegreen_core.workflows.housekeeping_steps import Purpose, purpose_of
from truegreen_core.workflows.naming_tests import names_tests
from truegreen_core.workflows.shell import split_shell
from truegreen_core.workflows.workflow import Step

_NAME = r"(deploy|publish|upload|ship)([-_:](preview|staging|docs|site|pages))?"
_OWN_SCRIPT = re.compile(
    rf"(make|just|(npm|pnpm|yarn) run) {_NAME}$|((ba)?sh )?[\w./-]*/{_NAME}(\.\w+)?( |$)"
)
_DELIVERS = re.compile(
    _OWN_SCRIPT.pattern
    + r"|((npm|pnpm|yarn|poetry|uv|hatch|flit) publish|(docker|podman|git|gem|helm) push"
    r"|twine upload|gh release (create|upload)|aws s3 (cp|sync)|rsync|scp|mkdocs gh-deploy"
    r"|(npx )?(vercel|netlify|firebase|wrangler( pages)?|fly(ctl)?) deploy)( |$)"
    r"|(actions/(deploy-pages|upload-artifact|upload-pages-artifact|cache/save)"
    r"|peaceiris/actions-gh-pages|jamesives/github-pages-deploy-action"
    r"|pypa/gh-action-pypi-publish|js-devtools/npm-publish|softprops/action-gh-release"
    r"|cloudflare/(pages|wrangler)-action|amondnet/vercel-action|nwtgck/actions-netlify)@"
)
# Unlike other preparations, these give no other step more to verify.
_IS_PLUMBING = re.compile(
    r"docker (login|tag)( |$)|(actions/cache(/restore|/save)?|swatinem/rust-cache"
    r"|docker/(login|metadata|setup-buildx|setup-qemu)-action)@"
)
_PREPARES = re.compile(
    _IS_PLUMBING.pattern
    + r"|(cd|cp|mv|mkdir|tar|zip|echo|set|npm ci|(pnpm|yarn) install|git (config|add|commit))( |$)"
    r"|(actions/(configure-pages|setup-\w+)|pnpm/action-setup"
    r"|aws-actions/configure-aws-credentials|google-github-actions/auth|azure/login)@"
)
# A rehearsal is a check, and a substitution runs a command that is not read.
_IS_MORE = re.compile(r"dry.?run|`|\$\(", re.IGNORECASE)
_ASKS_FOR_A_CHECK = re.compile(r"check|verif|validat|smoke|lint", re.IGNORECASE)


def is_plumbing(step: Step) -> bool:
    """Whether it only caches, signs in to a registry or labels an image."""
    return all(map(_IS_PLUMBING.match, _what_runs(step)))


def only_deliver(steps: Collection[Step], job_key: str = "") -> bool:
    """Whether one delivers, and the others prepare for that or keep house."""
    unknown = (step for step in steps if purpose_of(step) is Purpose.UNKNOWN)
    lines = [line for step in unknown for line in _what_runs(step, job_key)]
    return any(map(_DELIVERS.match, lines)) and all(
        _DELIVERS.match(line) or _PREPARES.match(line) for line in lines
    )


def _what_runs(step: Step, job_key: str = "") -> Iterator[str]:
    """Its action or its commands. An empty line stands for what cannot be told."""
    if _IS_MORE.search(" ".join((step.run or "", *step.inputs))):
        yield ""
    elif step.uses:
        yield "" if step.uses.startswith(".") else step.uses.lower()
    else:
        # A script is known only by its name, which the test of a deployment may have too.
        said = f"{job_key} {step.name or ''} {step.run or ''}"
        may_verify = names_tests(said) or _ASKS_FOR_A_CHECK.search(said)
        for command in split_shell(step.run or ""):
            line = " ".join(command.words)
            yield "" if command.is_unclosed or (may_verify and _OWN_SCRIPT.match(line)) else line
