"""How a verdict reads on GitHub."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.support.facts import CI, POLICY, Story, workflow
from truegreen_core.verdict.buttons import BUTTONS
from truegreen_core.verdict.check_run import render_check_run


@pytest.mark.parametrize(
    ("story", "conclusion", "buttons"),
    [
        (Story(), None, []),
        (Story().run({"test": "success"}), "success", []),
        (Story().run({"test": "failure"}), "failure", ["rerun"]),
        (Story().run({"test": "failure"}).override(), "neutral", ["rerun"]),
        (Story({POLICY: "tests: none"}), "neutral", []),
        (
            Story(head={POLICY: "mode: report"}).run({"test": "success"}),
            "action_required",
            ["approve"],
        ),
    ],
)
def test_each_state_has_its_conclusion(story, conclusion, buttons):
    content = render_check_run(story.verdict())
    assert content.conclusion == conclusion
    assert content.status == ("completed" if conclusion else "in_progress")
    assert [button.identifier for button in content.buttons] == buttons


def test_a_block_opens_with_its_cause_and_the_next_step():
    summary = render_check_run(Story().run({"test": "failure"}).verdict()).summary
    assert summary.startswith(
        "**Blocked:** `test` in `ci.yml` failed.\n\nFound: It concluded `failure` in attempt 1.\n\n"
        "**Next step:** Fix the failure and push"
    )
    assert (summary.count("Fix the failure"), summary.count("`ci.yml` failed")) == (1, 1)


def test_the_text_names_only_the_buttons_that_the_check_has():
    for story in (Story(head={POLICY: "mode: report"}), Story().run({"test": "failure"})):
        verdict = story.verdict()
        content = render_check_run(verdict)
        named = [each for each in BUTTONS.values() if f"**{each.label}**" in content.summary]
        assert named == list(content.buttons) != []
        assert not any("button" in finding.remedy for finding in verdict.findings)


@pytest.mark.parametrize(
    "name",
    ["` [click](https://example.test) `", "<img src=x>\n\n# Proven", "\\` **@acme/all** ``", "`"],
)
def test_a_job_name_stays_text(name):
    content = render_check_run(Story().run({name: "failure", f"{name}2": "failure"}).verdict())
    html = MarkdownIt().render(content.summary)
    outside_code = re.sub(r"<code>.*?</code>", "", html)
    assert set(re.findall(r"<(\w+)", outside_code)) == {"p", "strong", "h3", "ul", "li"}
    assert not re.search("click|img|Proven|@acme", outside_code)


@pytest.mark.parametrize("conclusion", ["failure", "success"])
def test_a_full_matrix_fits_and_keeps_its_blockers(conclusion):
    values = [f"{index:03}{'ü' * 80}" for index in range(256)]
    story = Story({CI: workflow(f"t: {{strategy: {{matrix: {{v: [{', '.join(values)}]}}}}}}")})
    results = {f"t ({value})": conclusion for value in values} | {f"t ({values[-1]})": "failure"}
    content = render_check_run(story.run(results).verdict())
    assert max(len(content.summary.encode()), len(content.text.encode())) <= 65_535
    failed = [name for name, result in results.items() if result == "failure"]
    assert all(name in content.summary for name in failed)
