"""Node packages, through the scripts in package.json."""

import re
from collections.abc import Mapping

from truegreen_action.detect.candidate import Candidate, Step, placed, run_step
from truegreen_action.detect.countable import UNREADABLE
from truegreen_action.detect.project import Project, table
from truegreen_core.policy.policy import CheckKind

MANIFESTS = ("package.json",)

_LOCK_FILES = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
    "npm-shrinkwrap.json": ("npm", "npm ci"),
}
# For each check, the scripts that may serve, best first.
_SCRIPTS = (
    ("build", CheckKind.BUILD, ("build",)),
    ("types", CheckKind.LINT, ("typecheck", "type-check", "check-types")),
    ("lint", CheckKind.LINT, ("lint",)),
    ("test", CheckKind.TEST, ("test:ci", "test", "test:unit")),
    ("format", CheckKind.FORMAT, ("format:check", "check-format", "prettier:check", "fmt:check")),
)
_UNFIT = re.compile(r"no test specified|--fix\b|--write\b|--watch(?:All)?(?![\w=-])")
_RUNNERS = {
    "vitest": r"\bvitest\b",
    "jest": r"\bjest\b|\b(?:react-scripts|craco) test\b",
    "mocha": r"\b_?mocha\b",
    "node": r"\b(?:node|tsx)\b[^&|;]* --test\b",
}
# These put a package's name before each line of its output, summaries included.
_PREFIXING = re.compile(r"\b(?:turbo|lerna|nx|concurrently)\b|\bpnpm\b.* (?:-r|--recursive)\b")
_BUILD_OUTPUT = ["dist/**", "build/**", ".next/**", "**/*.tsbuildinfo"]


def detect(project: Project) -> list[Candidate]:
    manifest = project.data("package.json")
    scripts = {k: v for k, v in table(manifest, "scripts").items() if isinstance(v, str) and v}
    home, manager, install = _installation(project)
    checks = []
    for name, kind, choices in _SCRIPTS:
        script = next((s for s in choices if s in scripts and not _UNFIT.search(scripts[s])), None)
        if script and kind is CheckKind.TEST:
            checks.append(_test_script(manager, script, scripts))
        elif script:
            checks.append(Candidate(name, f"{manager} run {script}", kind, tool=f"script {name}"))
    if not any(each.kind is CheckKind.TEST for each in checks) and _uses_node_test(project):
        checks.append(Candidate("test", "node --test", tool="node"))

    scratch = ["**/node_modules/**", "coverage/**", ".nyc_output/**"]
    scratch += _BUILD_OUTPUT if "build" in scripts else []
    scratch += ["package-lock.json"] if install == "npm install" else []
    setup = [_setup_node(project)]
    if manager != "npm":
        setup.append({"run": "npm install --global --force corepack && corepack enable"})
    setup.append(run_step(install, home))
    return placed(
        checks, project, family="node", toolchain="node --version", scratch=scratch, setup=setup
    )


def _installation(project: Project) -> tuple[Project, str, str]:
    """Where dependencies are installed, with which package manager, and by what command."""
    for folder in project.upwards():
        is_workspace = "workspaces" in folder.data("package.json")
        if not (folder == project or is_workspace or folder.has("pnpm-workspace.yaml")):
            continue
        for name, (manager, install) in _LOCK_FILES.items():
            if folder.has(name):
                is_modern_yarn = manager == "yarn" and folder.has(".yarnrc.yml")
                return folder, manager, "yarn install --immutable" if is_modern_yarn else install
    return project, "npm", "npm install"


def _test_script(manager: str, script: str, scripts: Mapping[str, str]) -> Candidate:
    run = f"{manager} test" if script == "test" else f"{manager} run {script}"
    own = scripts[script]
    called = (scripts[word] for word in re.findall(r"[\w:-]+", own) if word in scripts)
    text = " ; ".join([own, *(each for each in called if each != own)])
    tool = next((name for name, pattern in _RUNNERS.items() if re.search(pattern, text)), "")
    # In a terminal, these two would wait for changes.
    separator = " --" if manager == "npm" else ""
    if re.search(r"\bvitest(?! run)(?![^&|;]*--run)[^&|;]*$", own):
        run += f"{separator} --run"
    elif re.search(r"\b(?:react-scripts|craco) test(?![^&|;]*--watchAll)[^&|;]*$", own):
        run += f"{separator} --watchAll=false"
    readable = tool and not _PREFIXING.search(text)
    obstacle = "" if readable else UNREADABLE
    return Candidate("test", run, tool=tool or "script test", obstacle=obstacle)


def _uses_node_test(project: Project) -> bool:
    files = project.files(r"(?:(?:^|/)test/.*|[._-]test|(?:^|/)test)\.[cm]?js$")
    return any("node:test" in project.text(path) for path in files)


def _setup_node(project: Project) -> Step:
    pins = (
        folder.prefix + name
        for folder in project.upwards()
        for name in (".nvmrc", ".node-version")
        if folder.has(name)
    )
    pin = next(pins, None)
    version = {"node-version-file": pin} if pin else {"node-version": "lts/*"}
    return {"uses": "actions/setup-node@v6", "with": version}
