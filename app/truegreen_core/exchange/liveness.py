"""What a long-lived process tells the App that it is running now."""

from datetime import datetime, timedelta
from typing import Annotated

from pydantic import ConfigDict, Field

from truegreen_core.exchange.refusal import Reply
from truegreen_core.model import Frozen
from truegreen_core.receipts.bounds import Amount, Name

RUNNING_ROUTE = "/running"  # under a repository's route; a process reports to /running/ID
HEARTBEAT = timedelta(seconds=15)
STALE_AFTER = 4 * HEARTBEAT
MAX_ACTIVITIES = 50
MAX_REPORT_BYTES = 512 * 1024


class Activity(Frozen):
    # No hash covers a report, so an older App may pass over what a newer client adds.
    model_config = ConfigDict(extra="ignore")

    kind: Name  # check, command or investigation
    title: Name
    # An age, so that a sender's wrong clock does not show.
    elapsed_ms: Annotated[Amount, Field(lt=10**12)] = 0
    task_ref: Name | None = None
    session_id: Name | None = None
    plan_name: Name | None = None
    plan_wave: Amount | None = None


class Report(Frozen):
    """It replaces the process's last report. One with no activity removes it."""

    model_config = ConfigDict(extra="ignore")

    process: Name  # run, action or mcp
    activities: tuple[Activity, ...] = Field((), max_length=MAX_ACTIVITIES)


class Running(Reply):
    """One activity, with who reports it."""

    activity: Activity
    process: str
    started_at: datetime
    user: str | None = None  # or else the run of a workflow
    run_id: int | None = None


class RunningNow(Reply):
    running: tuple[Running, ...] = ()
