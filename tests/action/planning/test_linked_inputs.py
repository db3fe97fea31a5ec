"""A plan follows links and submodules, committed or not."""

import pytest

from tests.support.repository import POLICY, Checkout

FILES = {
    POLICY: """\
checks:
  app: {run: "true", kind: lint, inputs: [app/**, vendor/lib/src/**]}
  lib: {run: "true", kind: lint, inputs: [lib/**, vendor/**]}
""",
    "app/main": "",
    "lib/shared": "",
    "lib/own": "",
}


def state_of_app(checkout):
    checks = checkout.truegreen("plan", "--json").json["checks"]
    return next(each["state"] for each in checks if each["check"] == "app")


@pytest.mark.parametrize("is_committed", [True, False])
def test_an_edit_of_a_links_target_makes_the_pass_stale(tmp_path, is_committed):
    checkout = Checkout.create(tmp_path, FILES)
    (tmp_path / "app/shared").symlink_to("../lib/shared")
    if is_committed:
        checkout.commit()
    checkout.git("switch", "--create", "work")
    checkout.truegreen("run", "app")
    checkout.write({"lib/own": "edited"})
    assert state_of_app(checkout) == ("not_required" if is_committed else "proven")
    checkout.write({"lib/shared": "edited"})
    assert state_of_app(checkout) == "stale"


@pytest.mark.parametrize("change", ["bump", "removal"])
def test_a_change_of_a_submodule_reaches_the_check_that_reads_in_it(tmp_path, change):
    library = Checkout.create(tmp_path / "library", {"src/a": ""})
    checkout = Checkout.create(tmp_path / "shop", FILES)
    checkout.git("submodule", "add", library.root, "vendor/lib")
    checkout.git("rm", "--force", ".gitmodules")
    checkout.commit()
    checkout.git("switch", "--create", "work")
    assert state_of_app(checkout) == "not_required"
    if change == "bump":
        Checkout(checkout.root / "vendor/lib").commit({"src/a": "edited"})
    else:
        (checkout.root / "vendor/lib").rename(tmp_path / "gone")
    checkout.commit()
    assert state_of_app(checkout) == "missing"
