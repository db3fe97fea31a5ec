"""The steps that are known only to ship what was built. Leaving one out keeps it required."""

import re
from collections.abc import Collection, Iterator

from truegreen_core.workflows.housekeeping_steps import Purpose, purpose_of
from truegreen_core.workflows.shell import split_shell
from truegreen_core.workflows.workflow import Step

_NAME = r"(deploy|publish|upload|ship)([-_:](preview|staging|docs|site|pages))?"
_DELIVERS = re.compile(
    rf"(make|just|(npm|pnpm|yarn) run) {_NAME}$|((ba)?sh )?[\w./-]*/{_NAME}(\.\w+)?( |$)"
    r"|((npm|pnpm|yarn|poetry|uv|hatch|flit) publish|(docker|podman|git|gem|helm) push"
    r"|twine upload|gh release (create|upload)|aws s3 (cp|sync)|rsync|scp|mkdocs gh-deploy"
    r"|(npx )?(vercel|netlify|firebase|wrangler( pages)?|fly(ctl)?) deploy)( |$)"
    r"|(actions/(deploy-pages|upload-artifact|upload-pages-artifact|cache/save)"
    r"|peaceiris/actions-gh-pages|jamesives/github-pages-deploy-action"
    r"|pypa/gh-action-pypi-publish|js-devtools/npm-publish|softprops/action-gh-release"
    r"|cloudflare/(pages|wrangler)-action|amondnet/vercel-action|nwtgck/actions-netlify)@"
)
_PREPARES = re.compile(
    r"(cd|cp|mv|mkdir|tar|zip|echo|set|npm ci|(pnpm|yarn) install|git (config|add|commit)"
    r"|docker (login|tag))( |$)"
    r"|(actions/(cache|configure-pages|setup-\w+)|pnpm/action-setup|docker/login-action"
    r"|aws-actions/configure-aws-credentials|google-github-actions/auth|azure/login)@"
)
# A rehearsal is a check, and a substitution runs a command that is not read.
_IS_MORE = re.compile(r"dry.?run|`|\$\(", re.IGNORECASE)


def only_deliver(steps: Collection[Step]) -> bool:
    """Whether one delivers, and the others prepare for that or keep house."""
    lines = [
        line for step in steps if purpose_of(step) is Purpose.UNKNOWN for line in _what_runs(step)
    ]
    return any(map(_DELIVERS.match, lines)) and all(
        _DELIVERS.match(line) or _PREPARES.match(line) for line in lines
    )


def _what_runs(step: Step) -> Iterator[str]:
    """Its action or its commands. An empty line stands for what cannot be told."""
    if _IS_MORE.search(" ".join((step.run or "", *step.inputs))):
        yield ""
    elif step.uses:
        yield "" if step.uses.startswith(".") else step.uses.lower()
    else:
        for command in split_shell(step.run or ""):
            yield "" if command.is_unclosed else " ".join(command.words)
