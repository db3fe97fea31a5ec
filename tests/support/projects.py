"""Small projects and workspaces for `truegreen init`."""

import json

from tests.support.repository import Checkout
from truegreen_action.detect.templates import WORKFLOW_PATH
from truegreen_action.runner.workspace import read_policy
from truegreen_core.documents.yaml import load_yaml

OFFLINE = {"GOPROXY": "off", "CARGO_NET_OFFLINE": "true", "NO_UPDATE_NOTIFIER": "1"}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def package(**fields):
    return {"package.json": json.dumps(fields, indent=2)}


def scripts(**named):
    return package(scripts=named)


def workflow(*commands, job=""):
    steps = "".join(f"      - run: {json.dumps(command)}\n" for command in commands)
    text = f"on: push\njobs:\n  ci:\n    runs-on: ubuntu-latest\n{job}    steps:\n{steps}"
    return {".github/workflows/ci.yml": text}


def initialised(folder, files, *options):
    checkout = Checkout.create(folder, files)
    answer = checkout.truegreen("init", *options, **OFFLINE)
    assert answer.code == 0, answer.stderr
    return checkout, read_policy(checkout.root), answer.stdout


def written_workflow(checkout):
    return load_yaml(WORKFLOW_PATH, (checkout.root / WORKFLOW_PATH).read_bytes()).data


def _node(name, source, needs=()):
    fields = package(
        name=f"@acme/{name}",
        main="dist/index.js",
        scripts={"build": "mkdir -p dist && cp index.js dist", "test": "node --test"},
        dependencies={f"@acme/{each}": "*" for each in needs},
    )
    test = "require('node:test')('works', () => require('node:assert').ok(require('.')))\n"
    return {**fields, "index.js": f"module.exports = {source}\n", "a.test.js": test}


def _crate(name, source, needs=""):
    manifest = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{needs}'
    test = "#[test]\nfn works() { assert!(value() > 0) }\n"
    return {"Cargo.toml": manifest, "src/lib.rs": f"pub fn value() -> u8 {{ {source} }}\n{test}"}


def _module(name, source, imports=""):
    test = 'import "testing"\n\nfunc TestA(t *testing.T) {\n\tif Value == 0 {\n\t\tt.Fail()\n\t}\n}'
    return {
        "go.mod": f"module example.com/{name}\n\ngo 1.21\n",
        "a.go": f"package {name}\n\n{imports}const Value = {source}\n",
        "a_test.go": f"package {name}\n\n{test}\n",
    }


def _python(name, needs=""):
    return {
        "pyproject.toml": f'[project]\nname = "{name}"\ndependencies = [{needs}]\n',
        f"src/{name.replace('-', '_')}/__init__.py": "",
        "tests/test_a.py": "def test_a(): pass\n",
    }


def _workspace(root, core, app, other):
    members = {"core": core, "app": app, "other": other}
    files = {"README.md": "", "packages/app/README.md": "", **root}
    return files | {f"packages/{m}/{n}": text for m in members for n, text in members[m].items()}


# In each, `app` needs `core`, and nothing needs `app` or `other`.
_NODE = (_node("core", "2"), _node("app", "require('@acme/core') - 1", ["core"]), _node("other", 1))
NPM = _workspace(
    {**package(workspaces=["packages/*"], scripts={"test": "npm test -ws"}), ".gitignore": "dist"},
    *_NODE,
)
YARN = _workspace({**package(workspaces={"packages": ["packages/*"]}), "yarn.lock": ""}, *_NODE)
PNPM = _workspace(
    {**scripts(test="pnpm -r test"), "pnpm-workspace.yaml": "packages:\n  - packages/*\n"}, *_NODE
)
CARGO = _workspace(
    {
        "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["packages/*"]\n'
        '[workspace.dependencies]\nbase = { path = "packages/core" }\n'
    },
    _crate("base", "2"),
    _crate("app", "base::value() - 1", "[dependencies]\nbase.workspace = true\n"),
    _crate("other", "1"),
)
GO_WORK = _workspace(
    {
        "go.work": "go 1.21\n\nuse (\n\t./packages/core // first\n\t./packages/app\n)\n"
        "use ./packages/other\n"
    },
    _module("core", "2"),
    _module("app", "core.Value - 1", 'import "example.com/core"\n\n'),
    _module("other", "1"),
)
UV = _workspace(
    {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\n'},
    _python("acme-core"),
    _python("app", '"Acme_Core>=1"'),
    _python("other"),
)
