"""The tests of a Python project that runs them through tox, nox or Hatch."""

import configparser
import re
import shlex
import shutil
from collections.abc import Iterator

from truegreen_action.detect.candidate import Candidate, run_step
from truegreen_action.detect.own_ci import OwnCi
from truegreen_action.manifests.project import Project, table

_NAMES = ("test", "tests", "unit", "pytest")
# On a line that no factor such as `py39:` restricts.
_RUNNER = re.compile(r"(?m)^(?![ \t]*[\w{},!.-]+: ).*\b(?:pytest|py\.test|unittest)\b")


def test_task(project: Project, ci: OwnCi, manager: str) -> Candidate | None:
    """The task that CI runs. With no word from CI, one that a lock file does not make needless."""
    tasks = [*_tox(project), *_nox(project), *_hatch(project)]
    followed = [each for each in tasks if ci.starts(each.split()[0])]
    is_needless = manager or ci.starts("pytest") or ci.starts("unittest")
    task = next(iter(followed or ([] if is_needless else tasks)), None)
    if task is None:
        return None
    tool = task.split()[0]
    if manager and f'name = "{tool}"' in project.text(f"{manager}.lock"):
        run, install = f"{manager} run {task}", [f"pipx install {manager}"]
        install += ["poetry install"] if manager == "poetry" else []
    elif manager == "uv" or (shutil.which("uvx") and not shutil.which(tool)):
        plugin = "--with tox-uv " if tool == "tox" else ""
        run, install = f"uvx {plugin}{task}", ["pipx install uv"]
    elif followed or shutil.which(tool):
        run, install = task, [f"python -m pip install {tool}"]
    else:
        return None
    return Candidate("test", run, tool=tool, setup=tuple(run_step(e, project) for e in install))


def _tox(project: Project) -> Iterator[str]:
    settings = project.data("tox.toml") or table(project.data("pyproject.toml"), "tool", "tox")
    environments = {"py": settings.get("env_run_base"), **table(settings, "env")}
    commands = {name: str(table(each).get("commands")) for name, each in environments.items()}
    name = next((each for each in ("tox.ini", "setup.cfg") if project.has(each)), "pyproject.toml")
    text = str(settings.get("legacy_tox_ini", "")) if name.endswith("toml") else project.text(name)
    ini = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        ini.read_string(text, name)
    except configparser.Error as error:
        raise project.unreadable(name, " ".join(str(error).split())) from None
    for section in ini.sections():
        if section.partition(":")[0] == "testenv":
            commands[section.partition(":")[2] or "py"] = ini[section].get("commands") or ""
    for each in ("py", *_NAMES):
        if _RUNNER.search(commands.get(each, "")):
            yield f"tox -e {each}"


def _nox(project: Project) -> Iterator[str]:
    for decorator, name in re.findall(r"@(?:nox\.)?session([^@]*?)\ndef (\w+)", _noxfile(project)):
        named = re.search(r"""name=["']([\w-]+)""", decorator)
        if (session := named[1] if named else name) in _NAMES:
            # Otherwise it runs, or misses, every version that the session lists.
            one_python = " --force-python python3" if "python" in decorator else ""
            yield f"nox -s {session}{one_python}"


def _noxfile(project: Project) -> str:
    return re.sub(r"(?m)^@(?!(?:nox\.)?session)", "", project.text("noxfile.py"))


def _hatch(project: Project) -> Iterator[str]:
    settings = project.data("hatch.toml") or table(project.data("pyproject.toml"), "tool", "hatch")
    environments = table(settings, "envs")
    if "hatch-test" in environments:
        yield "hatch test"
    for name, environment in environments.items():
        scripts = table(environment, "scripts")
        for script in (*_NAMES, "run", "cov"):
            if "matrix" not in table(environment) and _RUNNER.search(str(scripts.get(script))):
                yield shlex.join(["hatch", "run", f"{name}:{script}".removeprefix("default:")])
