"""Node packages, through the scripts in package.json."""

import fnmatch
import re
import shlex
from dataclasses import replace

from truegreen_action.counting.scripts import possible_commands
from truegreen_action.detect.candidate import Candidate, Step, of_member, placed, run_step
from truegreen_action.detect.countable import UNREADABLE, invocations_behind
from truegreen_action.detect.own_ci import OwnCi
from truegreen_action.detect.rewriting import rewrites
from truegreen_action.manifests.project import Project, table
from truegreen_action.manifests.workspaces import PackageWorkspace
from truegreen_core.policy.policy import CheckKind

MANIFESTS = ("package.json",)

_LOCK_FILES = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
    "npm-shrinkwrap.json": ("npm", "npm ci"),
}
# An install of the whole project. Other flags may leave out what a check needs.
_WHOLE_INSTALL = re.compile(
    r"(?:p?npm (?:install|i|ci)|yarn(?: install)?)(?: --(?:(?:no-)?frozen-lockfile|immutable|force"
    r"|legacy-peer-deps|ignore-engines|prefer-offline|no-audit|no-fund|no-save))*"
)
_KEEPS_THE_LOCK = re.compile(r"npm ci|--frozen-lockfile|--immutable|^pnpm (?!.*--no-frozen)")
_CHANGES_FOLDER = re.compile(r"\b(?:cd|pushd) ")
# For each check, the scripts that may serve, best first.
_SCRIPTS = (
    ("build", CheckKind.BUILD, ("build",)),
    ("types", CheckKind.LINT, ("typecheck", "type-check", "check-types", "types")),
    ("lint", CheckKind.LINT, ("lint",)),
    ("test", CheckKind.TEST, ("test:ci", "test", "test:unit")),
    ("format", CheckKind.FORMAT, ("format:check", "check-format", "prettier:check", "fmt:check")),
)
# These serve only where CI runs them.
_OTHER_SCRIPTS = {
    "types": ("test:types", "check:types"),
    "lint": ("lint:ci", "lint:check"),
    "test": ("test:run", "unit", "tests-only", "test:coverage", "test:cov", "coverage"),
    "format": ("format:ci",),
}
_UNFIT = re.compile(r"no test specified|--watch(?:All)?(?![\w=-])|^(?:echo [^&|;]*|exit 0|true)$")
# These run a script in each package of a workspace.
DELEGATES = re.compile(
    r"\b(?:turbo|lerna|nx|wsrun|moon)\b|\byarn workspaces?\b"
    r"|\b(?:p?npm|vp)\b[^&|;]* (?:-r|--recursive|--filter|-F|--workspaces?|-ws?)\b"
)
_RUNNERS = {
    "vitest": r"\bvitest\b",
    "jest": r"\bjest\b|\b(?:react-scripts|craco) test\b",
    "mocha": r"\b_?mocha\b",
    "node": r"\b(?:node|tsx)\b[^&|;]* --test\b|\bborp\b",
    "tap": r"\b(?:ava|tape?)\b",
}
_TAKES_PATHS = re.compile(r"(?:\w+=\S+ |cross-env )*(?:vitest(?: run)?|jest)(?: --(?:run|ci))*")
_TEST_FILES = r"[.-](?:test|spec)\.[cm]?[jt]sx?$|(?:^|/)(?:tests?|__tests__)/|(?:^|/)test\.\w+$"
_BUILD_OUTPUT = ["**/dist/**", "**/build/**", "**/.next/**", "**/*.tsbuildinfo"]
# The newest pnpm that keeps each format of the lock file.
_PNPM_VERSIONS = {"5": "7", "6": "8", "9": "10"}


def detect_members(workspace: PackageWorkspace, ci: OwnCi) -> list[Candidate]:
    """Each package's scripts, and those of the root that do not merely start them."""
    root = workspace.root
    folders = [e.folder for e in workspace.members.values() if e.folder.is_own_or_example]
    found = [each for folder in folders for each in of_member(detect(folder, ci, root), folder)]
    own = [each for each in folders if each.is_own]
    is_built_at_root = any(_loads_output(f) and "build" not in _scripts(f) for f in own)
    names = {each.name for each in found if root.at(each.member or "").is_own}
    for check in detect(root, ci):
        if check.name in names and (not check.script or DELEGATES.search(_behind(check.run, root))):
            continue
        if check.is_test and check.name not in names:
            tested = {each.member for each in found if each.is_test}
            others = (each for each in folders if not (each.is_own or each.prefix in tested))
            leaves_tests = any(each.files(_TEST_FILES) for each in others)
            found += [check] if leaves_tests else _split(check, workspace, own)
        else:
            is_needed = check.kind is CheckKind.BUILD and is_built_at_root
            found.append(replace(check, is_prerequisite=check.is_prerequisite or is_needed))
    return found


def _split(check: Candidate, workspace: PackageWorkspace, own: list[Project]) -> list[Candidate]:
    """One run of the root's runner for each package, if together they leave no test out."""
    root = workspace.root
    homes = [workspace.member_of(root.prefix + path) for path in root.files(_TEST_FILES)]
    if not (all(homes) and _TAKES_PATHS.fullmatch(_scripts(root).get(check.script, ""))):
        return [check]
    separator = " --" if check.run.startswith("npm") and " -- " not in check.run else ""
    return [
        replace(
            check,
            run=f"{check.run}{separator} {shlex.quote(each.prefix.removeprefix(root.prefix))}",
            member=each.prefix,
        )
        for each in own
        if each.files(r"[.](?:test|spec)\.[cm]?[jt]sx?$|__tests__/")
    ] or [check]


def detect(project: Project, ci: OwnCi, home: Project | None = None) -> list[Candidate]:
    """`home` is the root of its workspace, where the dependencies are installed."""
    home, scripts = home or project, _scripts(project)
    manager, install = _installation(home)
    checks = []
    for name, kind, choices in _SCRIPTS:
        known = (*choices, *_OTHER_SCRIPTS.get(name, ()))
        best = (*(each for each in known if ci.runs_script(each)), *choices)
        script = next((s for s in best if s in scripts and not _UNFIT.search(scripts[s])), "")
        run = f"{manager} test" if script == "test" else f"{manager} run {script}"
        if script and kind is CheckKind.TEST:
            whole = _test_script(project, run, script)
            checks.append(_part_that_only_tests(whole, project, manager) or whole)
        elif script and not rewrites(run, project):
            check = Candidate(name, run, kind, tool=f"script {name}", script=script)
            checks.append(
                replace(check, is_prerequisite=name == "build" and _loads_output(project))
            )
    if not any(each.is_test for each in checks) and _uses_node_test(project):
        checks.append(Candidate("test", "node --test", tool="node"))

    scratch = ["**/node_modules/**", "**/coverage/**", "**/.nyc_output/**"]
    scratch += _BUILD_OUTPUT if "build" in scripts else []
    scratch += [name for name, each in _LOCK_FILES.items() if install == f"{each[0]} install"][:1]
    install = _installation_in(ci, home, manager) or install
    setup = [_setup_node(home, ci), *_setup_manager(home, manager), run_step(install, home)]
    checks = placed(
        checks, home, family="node", toolchain="node --version", scratch=scratch, setup=setup
    )
    return [replace(each, directory=project.directory) for each in checks]


def _scripts(project: Project) -> dict[str, str]:
    listed = table(project.data("package.json"), "scripts")
    return {name: text for name, text in listed.items() if isinstance(text, str) and text}


def _behind(command: str, project: Project) -> str:
    found = possible_commands(command, project.root / project.prefix)
    return " ; ".join(" ".join(words) for _, words in found)


def _loads_output(project: Project) -> bool:
    """Whether the package's entry points name a file that git lacks, which a build then writes."""
    manifest = project.data("package.json")
    pending = [manifest.get(key) for key in ("main", "module", "types", "bin", "exports")]
    for each in pending:
        if isinstance(each, str):
            start = project.below(each.partition("*")[0]).prefix.rstrip("/")
            if not project.starting_with(start):
                return True
        else:
            pending += each if isinstance(each, list) else table(each).values()
    return False


def _installation(home: Project) -> tuple[str, str]:
    """The package manager, and the command that installs the dependencies."""
    named = str(home.data("package.json").get("packageManager", "")).partition("@")[0]
    named = named if named in ("npm", "pnpm", "yarn") else ""
    for name, (manager, install) in _LOCK_FILES.items():
        if home.has(name) and named in ("", manager):
            is_modern_yarn = manager == "yarn" and home.has(".yarnrc.yml")
            return manager, "yarn install --immutable" if is_modern_yarn else install
    manager = named or ("pnpm" if home.has("pnpm-workspace.yaml") else "npm")
    return manager, f"{manager} install"


def _installation_in(ci: OwnCi, home: Project, manager: str) -> str | None:
    """CI's way is known to work, where a strict install may refuse a stale lock file."""
    here = (e for e in ci.commands if (e.words[0], e.directory) == (manager, home.directory))
    lines = (" ".join(each.words) for each in here if not _CHANGES_FOLDER.search(each.step))
    installs = [each for each in lines if _WHOLE_INSTALL.fullmatch(each)]
    # A strict one beside it proves nothing: it may be a release step that seldom runs.
    lenient = [each for each in installs if not _KEEPS_THE_LOCK.search(each)]
    if not lenient:
        return next(iter(installs), None)
    locks = [name for name, each in _LOCK_FILES.items() if each[0] == manager and home.has(name)]
    # A pass beside a rewritten lock file would not count for the commit.
    restore = f" && git checkout -- {locks[0]}" if locks else ""
    return lenient[0] + restore


def _setup_manager(home: Project, manager: str) -> list[Step]:
    if manager == "npm":
        return []
    if "packageManager" in home.data("package.json"):
        return [{"run": "npm install --global --force corepack && corepack enable"}]
    lock = re.search(r"lockfileVersion: \W?(\d+)", home.text("pnpm-lock.yaml"))
    version = "1" if manager == "yarn" else _PNPM_VERSIONS.get(lock[1] if lock else "9")
    return [{"run": f"npm install --global {manager}@{version or 'latest'}"}]


def _test_script(project: Project, run: str, script: str) -> Candidate:
    own = _scripts(project)[script]
    runners = (each.runner.name for each in invocations_behind(run, project.root / project.prefix))
    # These start a known runner by a name of their own, or through scripts that they are given.
    others = (name for name, each in _RUNNERS.items() if re.search(each, _called(own, project)))
    tool = next(runners, "") or next(others, "")
    if not tool and _starts_node_tests(_called(own, project), project):
        tool = "node"
    # In a terminal, these two would wait for changes.
    if re.search(r"\bvitest(?! run)(?![^&|;]*--run)[^&|;]*$", own):
        run = _with_flag(run, "--run")
    elif re.search(r"\b(?:react-scripts|craco) test(?![^&|;]*--watchAll)[^&|;]*$", own):
        run = _with_flag(run, "--watchAll=false")
    check = Candidate("test", run, tool=tool or "script test", script=script)
    if not tool:
        return replace(check, doubt=UNREADABLE)
    # A workspace's packages often get their scripts from a template.
    is_empty = project.prefix and not project.files(_TEST_FILES)
    return replace(check, doubt="it has no test file yet" if is_empty else "")


def _with_flag(run: str, flag: str) -> str:
    """npm would take it for its own, and so would `pnpm test` of pnpm 9."""
    separator = " --" if run.startswith("npm") else ""
    return f"{run.replace('pnpm test', 'pnpm run test')}{separator} {flag}"


def _part_that_only_tests(whole: Candidate, project: Project, manager: str) -> Candidate | None:
    """Of a script that also fixes, the one script that it calls for the tests."""
    if not rewrites(whole.run, project):
        return None
    scripts = _scripts(project)
    steps = [step.split() for step in scripts[whole.script].split("&&")]
    names = [step[-1] for step in steps if step[:-1] in ([manager], [manager, "run"])]
    parts = [_test_script(project, f"{manager} run {e}", e) for e in names if e in scripts]
    tests = [each for each in parts if each.doubt != UNREADABLE]
    # With any other step, or a second suite, some tests could be left out.
    is_all = len(parts) == len(steps) and len(tests) == 1
    return tests[0] if is_all and not rewrites(tests[0].run, project) else None


def _starts_node_tests(script: str, project: Project) -> bool:
    """A file that uses node:test reports its tests when it is started without `--test` too."""
    paths = re.findall(r"\bnode [^&|;]*?([\w./-]+\.[cm]?[jt]s)\b", script)
    return any("node:test" in project.text(path.removeprefix("./")) for path in paths)


def _called(script: str, project: Project) -> str:
    scripts = _scripts(project)
    words = re.findall(r"[\w:*-]+", script)
    return " ; ".join([script, *(scripts[n] for w in words for n in fnmatch.filter(scripts, w))])


def _uses_node_test(project: Project) -> bool:
    files = project.files(r"(?:(?:^|/)test/.*|[._-]test|(?:^|/)test)\.[cm]?js$")
    return any("node:test" in project.text(path) for path in files)


def _setup_node(project: Project, ci: OwnCi) -> Step:
    pins = (
        folder.prefix + name
        for folder in project.upwards()
        for name in (".nvmrc", ".node-version")
        if folder.has(name)
    )
    pin = next(pins, None)
    version = {"node-version-file": pin} if pin else {"node-version": _version_in(ci)}
    return {"uses": "actions/setup-node@v6", "with": version}


def _version_in(ci: OwnCi) -> str:
    """The newest that the project's CI numbers, since its tests are known to pass there."""
    # Corepack does not start on a Node before 20.
    numbered = [e for e in ci.node_versions if re.fullmatch(r"[2-9]\d(?:\.[\dx]+)*", e)]
    return max(numbered, key=lambda each: each[:2], default="lts/*")
