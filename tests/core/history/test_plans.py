"""Plan, wave and task are rebuilt from history alone."""

from tests.support.history import chain_of, work
from truegreen_core.history.plans import rebuild_plans
from truegreen_core.history.sync_events import EntrySynced

PROPOSAL = work("plan_proposed", plan_name="checkout", waves=[["A", "B"], ["C"]], intent="Ship")


def tree(entries):
    return {
        plan.plan_name: {
            number: {task.task_ref: task.state for task in tasks}
            for number, tasks in plan.waves.items()
        }
        for plan in rebuild_plans(entries)
    }


def step(event_type, task_ref, **fields):
    return work(event_type, task_ref=task_ref, plan_name="checkout", **fields)


def test_tasks_stand_in_their_waves_with_their_latest_state():
    entries = chain_of(
        PROPOSAL,
        work("plan_run", plan_name="checkout", trigger="queue", job_id="7"),
        step("dispatch", "A"),
        step("halt", "B"),
        step("task_complete", "A"),
        step("dispatch", "extra"),
        work("dispatch", task_ref="outside any plan"),
    )
    assert tree(entries) == {
        "checkout": {
            1: {"A": "complete", "B": "halted"},
            2: {"C": "planned"},
            None: {"extra": "dispatched"},
        }
    }
    (plan,) = rebuild_plans(entries)
    assert (plan.intent, [run.event["job_id"] for run in plan.runs]) == ("Ship", ["7"])


def test_task_events_alone_give_the_tree():
    entries = chain_of(step("dispatch", "C", plan_wave=2), step("validate", "A", plan_wave=1))
    assert list(tree(entries)["checkout"].items()) == [
        (1, {"A": "validating"}),
        (2, {"C": "dispatched"}),
    ]


def test_a_new_proposal_drops_only_tasks_that_have_not_begun():
    again = work("plan_proposed", plan_name="checkout", waves=[["C"]])
    assert tree(chain_of(PROPOSAL, step("dispatch", "A"), again)) == {
        "checkout": {1: {"A": "dispatched", "C": "planned"}}
    }


def test_a_merge_stands_although_the_plan_is_synced_after_it():
    synced = [
        EntrySynced(user="author", user_id=1, clone="c", entry=entry).model_dump(mode="json")
        for entry in chain_of(PROPOSAL, step("dispatch", "A"))
    ]
    history = chain_of({"type": "task_merged", "task_ref": "A"}, *synced)
    assert tree(history)["checkout"][1] == {"A": "merged", "B": "planned"}
    assert rebuild_plans(history)[0].tasks["A"].events[0].synced_by == "author"
