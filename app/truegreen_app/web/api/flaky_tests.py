"""`GET …/flaky-tests`: the tests that have both failed and passed on the same inputs."""

from datetime import datetime

from pydantic import Field

from truegreen_app.store.evidence.flakes import most_flaky
from truegreen_app.web.api.frame import Call
from truegreen_app.web.api.reading import query_of
from truegreen_app.web.api.users import member_of
from truegreen_core.exchange.refusal import Reply
from truegreen_core.model import Frozen


class FlakyQuery(Frozen):
    limit: int = Field(50, ge=1, le=200)


class ListedTest(Reply):
    test: str
    check: str = Field(description="The check's name, or the command.")
    times: int
    last_seen_at: datetime
    failed_receipt: str
    passed_receipt: str = Field(description="The failed one, if the test passed on a retry.")


class FlakyTests(Reply):
    tests: tuple[ListedTest, ...]


def list_flaky_tests(call: Call) -> FlakyTests:
    """Flaky tests, the most frequent first, each with the receipts of its latest flake."""
    repository_id, asked = member_of(call).repository.id, query_of(call, FlakyQuery)
    with call.context.database.reading() as session:
        listed = tuple(
            ListedTest(
                test=row.test,
                check=row.title,
                times=times,
                last_seen_at=row.seen_at,
                failed_receipt=row.failed,
                passed_receipt=row.passed,
            )
            for times, row in most_flaky(session, repository_id, asked.limit)
        )
    return FlakyTests(tests=listed)
