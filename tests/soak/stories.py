"""Which story each number gets, and the repositories that the stories take place in."""

from tests.soak.pull_stories import ForkPull, PlainPull, QueuedPull, TwinPulls, WeakeningPull
from tests.soak.stage_stories import Shipment
from tests.support import submissions
from tests.support.scenarios import matrix, workflow

# Seven, so that each kind meets each kind of repository.
KINDS = (PlainPull, ForkPull, WeakeningPull, Shipment, TwinPulls, QueuedPull, Shipment)
ACTION_STEP = {"uses": "acme/truegreen@v1", "with": {"run": "pytest"}}


def story_for(world, number, repositories):
    """`repositories` keeps those that earlier stories made, by name."""
    kind = KINDS[number % len(KINDS)]
    name, files = _shipped(number) if kind is Shipment else _project(number % world.repositories)
    if name not in repositories:
        repository = repositories[name] = world.github.create_repository(name, files)
        repository.create_branch("next")
        repository.commit("next", {"src/next.py": "ahead = True\n"})
    return kind(world, repositories[name], number, world.dice(number))


def _project(number):
    """Two repositories share an installation, and two in three use the Action."""
    files = workflow(test={}, lint={})
    if number % 3 != 2:
        files = submissions.FILES | workflow(test={"steps": [ACTION_STEP]}, lint={})
    return f"org-{number // 2}/project-{number}", files


def _shipped(number):
    on = {"pull_request": None, "push": {"branches": ["main"], "paths-ignore": ["docs/**"]}}
    ci = workflow(on=on, test={"steps": [ACTION_STEP], **matrix(os=["linux", "mac"])})
    deploy = workflow("deploy.yml", on=["workflow_dispatch"], deploy={"environment": "production"})
    # A new installation every 70 stories: in one, they would spend more than an hour's rate limit.
    return f"shipping-{number // 70}/shipped", submissions.FILES | ci | deploy
