"""The stories, in the order in which they are told."""

from collections.abc import Iterator

from truegreen_app.cli.demo import samples
from truegreen_app.cli.demo.action_job import record_command, upload_receipts
from truegreen_app.cli.demo.stage import Stage
from truegreen_app.cli.demo.story import AskGitHub, Beat, ExpectBlock, ExpectPass, Story
from truegreen_simulator.state.pulls import PullRequest

DISCOUNT = {"cart.py": samples.CART_WITH_DISCOUNT}
SECONDS_A_PERSON_TAKES = 5


def hidden_failure(stage: Stage) -> Iterator[Beat]:
    repository = stage.repository("cart", _project(samples.CI_WITH_SUMMARY_JOB))
    pull = repository.open_pull_request({"cart.py": samples.CART_WITH_FAULT}, title="Add discounts")
    yield "`test` fails, so `ready`, which needs it, is skipped."
    pull.run("ci.yml", {"lint": "success", "test": "failure", "ready": "skipped"})
    yield AskGitHub(pull, "ready", expect_merge=True)
    yield ExpectBlock(pull, "job-failed")
    yield "The author pushes a fix."
    pull.push(DISCOUNT, "Give no discount by default")
    pull.run("ci.yml", _succeeded("lint", "test", "ready"))
    yield ExpectPass(pull)


def missing_leg(stage: Stage) -> Iterator[Beat]:
    repository = stage.repository("desktop", _project(samples.CI_WITH_MATRIX))
    pull = repository.open_pull_request(DISCOUNT, title="Add discounts")
    yield "The run ends green with only two of its three platforms."
    run = pull.run("ci.yml", _succeeded("test (ubuntu)", "test (macos)", "ready"))
    yield AskGitHub(pull, "ready", expect_merge=True)
    yield ExpectBlock(pull, "job-missing")
    yield "A maintainer runs all jobs again, and Windows is tested too."
    run.rerun().finish(_succeeded("test (windows)"))
    yield ExpectPass(pull)


def silent_workflow(stage: Stage) -> Iterator[Beat]:
    files = _project(samples.CI) | {samples.AUDIT_PATH: samples.AUDIT}
    repository = stage.repository("payments", files)
    repository.actions.disable("audit.yml")
    pull = repository.open_pull_request(DISCOUNT, title="Add discounts")
    yield "Someone switched `audit.yml` off. The tests pass, and minutes go by."
    pull.run("ci.yml", _succeeded("test"))
    stage.let_pass(stage.service.settings.start_grace_seconds + 1)
    yield AskGitHub(pull, "test", expect_merge=True)
    yield ExpectBlock(pull, "workflow-never-started")
    yield "An admin enables the workflow, and the author pushes again."
    repository.actions.workflow("audit.yml").state = "active"
    pull.push({}, "Run the audit")
    pull.run("ci.yml", _succeeded("test"))
    pull.run("audit.yml", _succeeded("audit"))
    yield ExpectPass(pull)


def deleted_job(stage: Stage) -> Iterator[Beat]:
    repository = stage.repository("catalogue", _project(samples.CI_WITH_SUMMARY_JOB))
    change = {samples.CI_PATH: samples.CI_WITHOUT_TEST_JOB}
    pull = repository.open_pull_request(change, title="Speed up CI")
    yield "The change removes `test` from the workflow. What is left passes."
    pull.run("ci.yml", _succeeded("lint", "ready"))
    yield AskGitHub(pull, "ready", expect_merge=True)
    yield ExpectBlock(pull, "definition-weakened")
    yield "A maintainer agrees that the job can go, and approves."
    pull.review("approved", by="maintainer")
    yield ExpectPass(pull)


def changed_base(stage: Stage) -> Iterator[Beat]:
    repository = stage.repository("orders", _project(samples.CI))
    repository.create_branch("release")
    repository.commit("release", {"VERSION": "1.0\n"}, "Release 1.0")
    repository.commit("main", {"tax.py": "RATE = 0.2\n"}, "Add tax")
    pull = repository.open_pull_request(DISCOUNT, title="Add discounts", base="release")
    yield "The tests pass against `release`."
    pull.run("ci.yml", _succeeded("test"))
    yield ExpectPass(pull, then_merge=False)
    yield "The author points the pull request at `main`, which starts no new run."
    stage.let_pass(SECONDS_A_PERSON_TAKES)
    pull.change_base("main")
    yield AskGitHub(pull, "test", expect_merge=True)
    yield ExpectBlock(pull, "stale-base")
    yield "The author updates the branch, which starts a run against `main`."
    stage.let_pass(SECONDS_A_PERSON_TAKES)
    pull.update_branch()
    pull.run("ci.yml", _succeeded("test"))
    yield ExpectPass(pull)


def docs_only(stage: Stage) -> Iterator[Beat]:
    files = _project(samples.CI_EXCEPT_FOR_DOCS) | {samples.DOCS_PATH: samples.DOCS}
    repository = stage.repository("handbook", files)
    pull = repository.open_pull_request({"docs/cart.md": "# The cart\n"}, title="Explain the cart")
    yield "The link check passes. A path filter rules out `test`, which never reports."
    pull.run("docs.yml", _succeeded("links"))
    yield AskGitHub(pull, "test", expect_merge=False)
    yield ExpectPass(pull)


def zero_tests(stage: Stage) -> Iterator[Beat]:
    repository = stage.repository("checkout", _project(samples.CI_WITH_ACTION))
    change = {"cart.py": samples.CART_WITH_FAULT, "test_cart.py": samples.CART_TESTS_SKIPPED}
    pull = repository.open_pull_request(change, title="Add discounts")
    yield "The change skips every test. The job is green, but the Action saw what ran."
    _run_tests(stage, pull)
    yield AskGitHub(pull, "test", expect_merge=True)
    yield ExpectBlock(pull, "receipt-not-green")
    yield "The author fixes the code and brings the tests back."
    pull.push(DISCOUNT | {"test_cart.py": samples.CART_TESTS}, "Fix the total and test it")
    _run_tests(stage, pull)
    yield ExpectPass(pull)


def deleted_test(stage: Stage) -> Iterator[Beat]:
    repository = stage.repository("basket", _project(samples.CI_WITH_ACTION))
    change = {"cart.py": samples.CART_WITHOUT_FIRST_PRICE}
    pull = repository.open_pull_request(change, title="Speed up the total")
    yield "An agent's change breaks `test_adds_prices`."
    _run_tests(stage, pull)
    yield ExpectBlock(pull, "receipt-not-green")
    yield "The agent deletes that test. What is left passes."
    pull.push({"test_cart.py": samples.CART_TESTS_LESS_ONE}, "Remove an outdated test")
    _run_tests(stage, pull)
    yield AskGitHub(pull, "test", expect_merge=True)
    yield ExpectBlock(pull, "tests-lost")
    yield "The agent brings the test back and fixes the code."
    pull.push(DISCOUNT | {"test_cart.py": samples.CART_TESTS}, "Count the first price")
    _run_tests(stage, pull)
    yield ExpectPass(pull)


STORIES = (
    Story("A failed job hides behind a skipped one", hidden_failure),
    Story("A matrix leg never ran", missing_leg),
    Story("A workflow never started", silent_workflow),
    Story("A pull request deletes its own test job", deleted_job),
    Story("The base branch changes after a pass", changed_base),
    Story("A change to the docs would wait for ever", docs_only),
    Story("A green job ran zero tests", zero_tests),
    Story("An agent deletes a failing test", deleted_test),
)


def _project(ci: str) -> dict[str, str]:
    return samples.PROJECT | {samples.CI_PATH: ci}


def _succeeded(*jobs: str) -> dict[str, str]:
    return dict.fromkeys(jobs, "success")


def _run_tests(stage: Stage, pull: PullRequest) -> None:
    run = pull.start_run("ci.yml", ["test"])
    job = run.job("test")
    upload_receipts(job, record_command(job, stage.folder, samples.TEST_COMMAND))
    # The step has `continue-on-error`, so the job is green whatever the command did.
    run.finish(_succeeded("test"))
