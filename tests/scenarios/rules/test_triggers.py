"""Which workflows a change needs, and what it means when one of them has no run."""

from tests.support.scenarios import (
    CODE,
    DOCS,
    MORE_CODE,
    PASS,
    PAST_GRACE,
    section,
    workflow,
)

FOR_CODE = workflow(on={"pull_request": {"paths": ["src/**"]}})
LINT = workflow("lint.yml", lint={})
MANY_DOCS = {f"docs/{number}.md": "A page.\n" for number in range(320)}


def test_a_docs_change_passes_on_the_workflows_that_apply(open_pull, see):
    pull = open_pull(FOR_CODE | LINT, DOCS)
    see.waiting(pull, "lint.yml")

    pull.run("lint.yml", {"lint": "success"})
    check = see.proven(pull, "1 job passed")
    assert "`ci.yml` does not apply. Its path filter" in section(check, "Not required")


def test_a_change_that_every_filter_excludes_needs_nothing(open_pull, see):
    for_releases = workflow("release.yml", on={"pull_request": {"branches": ["release/*"]}})
    pull = open_pull(FOR_CODE | for_releases, DOCS)

    see.proven(
        pull,
        "Nothing required",
        "`ci.yml` does not apply. Its path filter matches no changed file",
        "`release.yml` does not apply. Its branch filter excludes the base `main`",
    )


def test_a_skip_marker_is_named_after_the_grace_period(gate, open_pull, see):
    pull = open_pull()
    pull.push(MORE_CODE, "Tidy up [skip ci]")
    gate.advance(200)
    see.waiting(pull, "ci.yml")

    gate.advance(101)
    see.blocked(pull, "ci.yml never started", "`[skip ci]`", "Push a commit whose message")


def test_a_conflict_is_named_after_the_grace_period(gate, open_pull, see):
    pull = open_pull()
    pull.repository.commit("main", {"src/cart.py": "total = 3\n"})
    pull.push(MORE_CODE)
    see.waiting(pull)

    gate.advance(PAST_GRACE)
    see.blocked(pull, "ci.yml never started", "merge conflict", "Resolve the merge conflict")


def test_a_disabled_workflow_is_named_and_a_late_run_revives_the_gate(gate, open_pull, see):
    pull = open_pull()
    pull.repository.actions.disable("ci.yml")
    gate.advance(PAST_GRACE)
    see.blocked(pull, "ci.yml never started", "is disabled", "Enable the disabled workflow")

    run = pull.start_run("ci.yml", ["test"])
    see.waiting(pull)
    run.finish()
    see.proven(pull)


def test_a_file_beyond_the_cut_of_the_list_still_counts(gate, open_pull, see):
    pull = open_pull(FOR_CODE, MANY_DOCS | CODE)
    see.waiting(pull, "ci.yml")

    gate.advance(PAST_GRACE)
    see.blocked(pull, "ci.yml never started", "It is uncertain", "too many files", "Split")


def test_a_cut_list_is_completed_from_the_trees(open_pull, see):
    see.proven(open_pull(FOR_CODE, MANY_DOCS), "Nothing required")


def test_a_list_that_cannot_be_completed_proves_no_filter_unmatched(gate, open_pull, see):
    pull = open_pull(FOR_CODE, {f"docs-{number}/a.md": "A page.\n" for number in range(320)})
    see.waiting(pull, "ci.yml")

    gate.advance(PAST_GRACE)
    see.blocked(pull, "ci.yml never started", "It is uncertain")


def test_both_names_of_a_renamed_file_count(gate, open_pull, see):
    pull = open_pull(FOR_CODE | CODE, {"src/cart.py": None, "attic/cart.py": CODE["src/cart.py"]})
    see.waiting(pull, "ci.yml")

    gate.advance(PAST_GRACE)
    see.blocked(pull, "ci.yml never started", "It is uncertain", "only a file's old name")
    pull.run("ci.yml", PASS)
    see.proven(pull)
