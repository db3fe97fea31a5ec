import json
from pathlib import Path

from truegreen_app.admin.setup.manifest import EVENTS, PERMISSIONS, app_manifest, ruleset

ROOT = Path(__file__).parents[4]


def published(name):
    return json.loads((ROOT / "manifests" / name).read_text(encoding="utf-8"))


def test_the_published_files_are_what_the_service_offers():
    assert published("app-manifest.json") == app_manifest("https://truegreen.example.com")
    assert published("ruleset.json") == ruleset(0)


def test_the_manual_explains_every_permission_and_event():
    manual = (ROOT / "docs" / "setup.md").read_text(encoding="utf-8")
    rows = [f"| {each.label} | {each.level} |" for each in PERMISSIONS]
    rows += [f"| `{event}` |" for event in EVENTS]

    assert [row for row in rows if row not in manual] == []
