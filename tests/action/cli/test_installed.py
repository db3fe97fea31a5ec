"""What is installed is part of a run: its versions, and which checkout it leads to."""

import json
import venv

import pytest

from tests.support.repository import POLICY, Checkout
from tests.support.tools import require_tool
from truegreen_action.installed.command import Command
from truegreen_action.installed.python import site_folders

IGNORED = {".gitignore": ".venv\nnode_modules\nbuild\n"}


def check(command):
    return {**IGNORED, POLICY: f"checks:\n  unit: {{run: {json.dumps(command)}, kind: lint}}\n"}


def site_of(folder):
    venv.create(folder, symlinks=True)
    return next(folder.glob("lib/*/site-packages"))


def second(checkout, how="worktree"):
    folder = checkout.root.with_name("two")
    checkout.git(*{"worktree": ("worktree", "add"), "clone": ("clone", ".")}[how], folder)
    return Checkout(folder)


@pytest.mark.parametrize(
    ("command", "lock", "code"),
    [
        (".venv/bin/python -V", None, 11),
        (". .venv/bin/activate && python -V", None, 11),
        (".venv/bin/python -V", "uv.lock", 0),
        ("true", None, 0),
    ],
)
def test_an_upgraded_python_package_makes_a_pass_stale(tmp_path, command, lock, code):
    checkout = Checkout.create(tmp_path, {**check(command), lock or "requirements.txt": "lib"})
    installed = site_of(tmp_path / ".venv") / "lib-1.0.dist-info"
    installed.mkdir()
    assert (checkout.truegreen("run").code, checkout.truegreen("gate", "task").code) == (0, 0)
    installed.rename(installed.with_name("lib-2.0.dist-info"))
    assert (checkout.truegreen("status").code, checkout.truegreen("gate", "task").code) == (
        code,
        code,
    )
    assert bool(checkout.truegreen("run", "--json").json["receipts"]) is bool(code)


@pytest.mark.parametrize(("lock", "code"), [("package.json", 11), ("package-lock.json", 0)])
def test_an_upgraded_node_package_makes_a_pass_stale(tmp_path, lock, code):
    require_tool("node")
    manifest = "node_modules/@acme/a/node_modules/b/package.json"
    checkout = Checkout.create(
        tmp_path, {**check("node -v"), lock: "{}", manifest: '{"version": "1"}'}
    )
    assert (checkout.truegreen("run").code, checkout.truegreen("gate", "task").code) == (0, 0)
    checkout.write({manifest: '{"version": "2"}'})
    assert checkout.truegreen("gate", "task").code == code


@pytest.mark.parametrize("how", ["worktree", "clone"])
def test_an_editable_install_of_another_checkout_is_refused(tmp_path, how):
    site = site_of(tmp_path / "env")
    command = f"{tmp_path}/env/bin/python -c 'import shop'"
    one = Checkout.create(tmp_path / "one", {**check(command), "src/shop.py": ""})
    library = Checkout.create(tmp_path / "library", {"lib.py": ""})
    (site / "editable.pth").write_text(f"{one.root}/src\n{library.root}\n")
    two = second(one, how)
    two.commit({"src/shop.py": "broken"})
    assert one.truegreen("run").code == 0
    refused = two.truegreen("run")
    assert (refused.code, f"start PYTHONPATH with {two.root}/src" in refused.stderr) == (2, True)
    advised = two.truegreen("run", "--json", PYTHONPATH=f"{two.root}/src")
    assert advised.receipt["outcome"] == "fail"


@pytest.mark.parametrize(("has_workspace", "code"), [(True, 2), (False, 0)])
def test_shared_node_modules_may_hold_no_package_of_the_other_checkout(
    tmp_path, has_workspace, code
):
    require_tool("node")
    files = {"core/index.js": "", "node_modules/lib/index.js": ""}
    one = Checkout.create(tmp_path / "one", {**check("node -v"), **files})
    if has_workspace:
        (one.root / "node_modules/core").symlink_to("../core")
    two = second(one)
    (two.root / "node_modules").symlink_to(one.root / "node_modules")
    assert (two.truegreen("run", "unit").code, one.truegreen("run").code) == (code, 0)


def test_the_build_folder_of_another_checkout_is_refused(tmp_path):
    one = Checkout.create(tmp_path / "one", {**check("build/tests"), "build/tests": "#!/bin/sh\n"})
    (one.root / "build/tests").chmod(0o755)
    two = second(one)
    (two.root / "build").symlink_to(one.root / "build")
    assert "the build of another checkout" in two.truegreen("run", "unit").stderr
    assert one.truegreen("run").code == 0


def test_a_shared_cargo_target_folder_does_not_run_the_other_checkouts_tests(tmp_path):
    require_tool("cargo")
    files = {
        **check("cargo test --offline --lib"),
        ".gitignore": "Cargo.lock\n",
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n',
        "src/lib.rs": "#[test] fn works() {}",
    }
    one = Checkout.create(tmp_path / "one", files)
    two = second(one)
    two.commit({"src/lib.rs": "#[test] fn works() { panic!() }"})
    shared = {"CARGO_TARGET_DIR": str(tmp_path / "target")}
    outcomes = [each.truegreen("run", "--json", **shared).receipt["outcome"] for each in (one, two)]
    assert outcomes == ["pass", "fail"]


def test_an_installed_copy_that_the_sources_have_left_behind_is_refused(tmp_path):
    test = "import shop, unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
    checkout = Checkout.create(tmp_path, {**IGNORED, "src/shop.py": "", "test_shop.py": test})
    origin = json.dumps({"url": tmp_path.as_uri(), "dir_info": {}})
    site = Checkout(site_of(tmp_path / ".venv"))
    site.write({"shop.py": "", "shop-1.dist-info/direct_url.json": origin})
    command = ("run", "--", ".venv/bin/python", "-m", "unittest")
    assert checkout.truegreen(*command).code == 0
    checkout.commit({"src/shop.py": "broken"})
    assert "an installed copy of" in checkout.truegreen(*command).stderr


@pytest.mark.parametrize(("text", "is_used"), [("uv run python", False), ("python", True)])
def test_uv_does_not_use_the_active_environment(tmp_path, text, is_used):
    active = site_of(tmp_path / "active").resolve()
    (tmp_path / "pyproject.toml").touch()
    command = Command(text, tmp_path, tmp_path, {"PATH": f"{tmp_path}/active/bin"})
    assert site_folders(command) == ([active] if is_used else [])
