"""Results that a build cache replayed, beside builds that it may replay freely."""

import pytest

from tests.support.counting import count, reading, report_files
from tests.support.report_samples import PASSING
from tests.support.runner_output import MOCHA, ONE, TWO


def turbo(task, word, output=""):
    first = "hit, replaying logs" if word == "hit" else "miss, executing"
    return "".join(f"{task}: {line}\n" for line in f"cache {first} 1a2b\n{output}".splitlines())


def grouped(task, word, output=""):
    return f"::group::{task}\n{turbo('@', word, output).replace('@: ', '')}::endgroup::\n"


TOTAL = "Cached:    1 cached, 2 total\n"
NX_TOTAL = (
    "Nx read the output from the cache instead of running the command for 1 out of 2 tasks.\n"
)


@pytest.mark.parametrize(
    ("out", "remedy"),
    [
        ("> Task :shop:itest FROM-CACHE\n> Task :shop:test\n", "--no-build-cache"),
        ("> Task :smoke FROM-CACHE\n", "--no-build-cache"),
        ("> Task :shop:compileItestJava FROM-CACHE\n> Task :shop:itest\n", None),
        ("> Task :shop:testClasses UP-TO-DATE\n> Task :shop:test\n", None),
        ("[INFO] Skipping plugin execution (cached): surefire:test\n", "build.cache.enabled"),
        ("[INFO] Skipping plugin execution (cached): compiler:testCompile\n", None),
        ("//shop:cart   (cached) PASSED in 0.1s\n", "--nocache_test_results"),
        ("Executed 1 out of 2 tests: 2 tests pass.\n", "--nocache_test_results"),
        ("Executed 2 out of 2 tests: 2 tests pass.\n", None),
    ],
)
def test_a_fresh_report_that_a_cache_restored(tmp_path, out, remedy):
    result = count("./ci", out, reports=report_files(tmp_path, PASSING))
    assert reading(result) == ("uncounted" if remedy else ONE)
    assert (remedy or "") in result.note


def test_a_gradle_test_task_is_known_by_its_results_whatever_its_name(tmp_path):
    folder = tmp_path / "shop/build/test-results/compileChecks"
    folder.mkdir(parents=True)
    reports = {str(path): path for path in report_files(folder, PASSING).values()}
    for word, expected in (("FROM-CACHE", "uncounted"), ("UP-TO-DATE", "uncounted"), ("", ONE)):
        out = f"> Task :shop:compileChecks {word}\n"
        assert reading(count("gradle check", out, reports=reports, directory=tmp_path)) == expected


def test_quiet_gradle_hides_its_cache(tmp_path):
    reports = report_files(tmp_path, PASSING)
    assert "--rerun-tasks" in count("./gradlew -q test", reports=reports).note
    assert reading(count("./gradlew -q test --rerun-tasks", reports=reports)) == ONE


@pytest.mark.parametrize("task", [turbo, grouped])
@pytest.mark.parametrize(
    ("replayed", "output", "expected"),
    [
        ("a:test", MOCHA, "uncounted"),
        ("a:e2e", "", "uncounted"),
        ("a:build", MOCHA, "uncounted"),
        ("a:build", "done", TWO),
    ],
)
def test_turborepo_replays_one_task_and_runs_another(task, replayed, output, expected):
    out = task(replayed, "hit", output) + task("b:test", "miss", MOCHA) + TOTAL
    assert reading(count("turbo run test", out)) == expected


@pytest.mark.parametrize("start", ["> ", "::group::🔁 > "])
@pytest.mark.parametrize(("replayed", "expected"), [("test", "uncounted"), ("build", TWO)])
def test_nx_replays_one_task_and_runs_another(start, replayed, expected):
    out = f"{start}nx run a:{replayed}  [local cache]\n\n{start}nx run b:test\n{MOCHA}{NX_TOTAL}"
    assert reading(count("nx run-many -t test", out)) == expected


def test_replayed_tasks_that_the_output_does_not_name():
    assert "--force" in count("turbo test --output-logs=none && mocha", TOTAL + MOCHA).note
    assert reading(count("turbo build --output-logs=none && mocha", TOTAL + MOCHA)) == TWO
