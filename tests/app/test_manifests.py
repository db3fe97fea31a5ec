"""The manual and the container files name only settings, commands and routes that exist."""

import argparse
import json
import re
import tomllib
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from ruamel.yaml import YAML

from truegreen_app.background.queue import STOP_SECONDS
from truegreen_app.cli.commands import serve
from truegreen_app.settings import PREFIX, CredentialVariables, Settings
from truegreen_app.web.routes import PROBES, create_app
from truegreen_app.web.server import SHUTDOWN_SECONDS

ROOT = Path(__file__).parents[2]
CLUSTER = ROOT / "manifests/kubernetes"
FIELDS = Settings.model_fields | CredentialVariables.model_fields
VARIABLES = {PREFIX + name.upper(): field for name, field in FIELDS.items()}


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def documents(path):
    return list(YAML(typ="safe").load_all(read(path)))


def table(heading):
    """The names in each row's first cell, and its second cell."""
    section = read("docs/operations.md").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = (line.split("|") for line in section.splitlines() if line.startswith("| `"))
    return {name: row[2].strip(" `") for row in rows for name in re.findall("`(.+?)`", row[1])}


def parsed(words):
    parser = argparse.ArgumentParser()
    serve.add_arguments(parser)
    assert words[0] == "serve"
    return parser.parse_args(words[1:])


def test_the_manual_lists_every_setting_with_its_default():
    listed = table("Settings")
    assert listed.keys() == VARIABLES.keys()
    for name, field in VARIABLES.items():
        if field.default not in (None, "") and not field.default_factory:
            assert listed[name] == str(field.default), name


def test_the_manual_lists_every_route_and_metric(gate):
    paths = [route.path for route in create_app(gate.service).routes]
    assert {path.split("/")[1] for path in table("Routes")} == {p.split("/")[1] for p in paths}
    text = httpx.get(f"{gate.url}/metrics", trust_env=False, verify=False).text
    names = re.findall(r"^# TYPE (truegreen_\w+)", text, re.MULTILINE)
    assert table("Metrics").keys() == {name for name in names if not name.endswith("_created")}


@pytest.mark.parametrize(
    "path",
    ["manifests/Dockerfile", "manifests/compose.yml", *sorted(CLUSTER.iterdir())],
    ids=lambda path: Path(path).name,
)
def test_only_existing_settings_are_set(path):
    assert set(re.findall(rf"{PREFIX}\w+", read(path))) <= VARIABLES.keys()


def test_the_image_serves_without_root_from_files_that_reach_the_builder():
    last = dict(re.findall(r"^([A-Z]+) (.*)", read("manifests/Dockerfile"), re.MULTILINE))
    project = tomllib.loads(read("pyproject.toml"))
    assert int(last["USER"]) > 0
    assert json.loads(last["ENTRYPOINT"])[0] in project["project"]["scripts"]
    assert parsed(json.loads(last["CMD"])).port == int(last["EXPOSE"])

    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    needed = [*wheel["packages"], *wheel["force-include"], project["project"]["readme"]]
    kept = tuple(re.findall("^!(.+)", read(".dockerignore"), re.MULTILINE))
    assert not [path for path in needed if not path.startswith(kept)]


def test_the_image_pins_every_dependency_at_the_tested_version():
    image, tested = (
        dict(re.findall(r"^([\w-]+)==(\S+)", read(f"requirements/{name}.txt"), re.MULTILINE))
        for name in ("app", "dev")
    )
    assert image.items() <= tested.items(), "Run `make lock`."
    for wanted in map(
        Requirement, tomllib.loads(read("pyproject.toml"))["project"]["dependencies"]
    ):
        assert image.get(canonicalize_name(wanted.name), "0") in wanted.specifier, wanted


def test_compose_builds_the_image_and_finds_its_database():
    services = documents("manifests/compose.yml")[0]["services"]
    app = services["truegreen"]
    assert (ROOT / "manifests" / app["build"]["context"] / app["build"]["dockerfile"]).is_file()
    assert httpx.URL(app["environment"]["TRUEGREEN_DATABASE_URL"]).host in services
    assert int(app["stop_grace_period"].removesuffix("s")) > SHUTDOWN_SECONDS + STOP_SECONDS


@pytest.mark.parametrize("role", ["web", "worker"])
def test_a_deployment_serves_its_role_and_has_time_to_stop(role):
    files = documents(CLUSTER / "kustomization.yaml")[0]["resources"]
    objects = {
        (each["kind"], each["metadata"]["name"]): each["spec"]
        for file in files
        for each in documents(CLUSTER / file)
    }
    template = objects["Deployment", f"truegreen-{role}"]["template"]
    labels, (container,) = template["metadata"]["labels"], template["spec"]["containers"]
    arguments = parsed(container["args"])
    assert (arguments.role, arguments.port) == (role, container["ports"][0]["containerPort"])
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert container[probe]["httpGet"]["path"] in {route.path for route in PROBES}

    assert objects["PodDisruptionBudget", f"truegreen-{role}"]["selector"]["matchLabels"] == labels
    assert (objects["Service", "truegreen"]["selector"] == labels) == (role == "web")
    values = {each["name"]: each.get("value") for each in container["env"]}
    needed = (
        int(values.get("TRUEGREEN_SHUTDOWN_DELAY_SECONDS", 0)) + SHUTDOWN_SECONDS + STOP_SECONDS
    )
    assert template["spec"]["terminationGracePeriodSeconds"] > needed
