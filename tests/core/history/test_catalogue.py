"""The catalogue is complete, and only work events can be recorded."""

import pkgutil
from importlib import import_module

import pytest

import truegreen_core.history
from truegreen_core.history.catalogue import (
    CATALOGUE,
    DECLARED,
    INTERFACE_VERSION,
    RECORDABLE,
    WORK_HISTORY,
)
from truegreen_core.history.chain import Event
from truegreen_core.history.recording import UnrecordableError, work_event
from truegreen_core.history.work_events import CUT_MARKER


def shapes_in_source():
    for found in pkgutil.iter_modules(truegreen_core.history.__path__):
        if found.name.endswith("_events"):
            for value in vars(import_module(f"truegreen_core.history.{found.name}")).values():
                is_event = isinstance(value, type) and issubclass(value, Event)
                if is_event and not value.model_fields["type"].is_required():
                    yield value


def test_every_event_shape_has_one_line_in_the_catalogue():
    assert set(shapes_in_source()) == {declared.shape for declared in DECLARED}
    assert len(CATALOGUE) == len(DECLARED)
    assert max(declared.interface_version for declared in DECLARED) == INTERFACE_VERSION


def test_only_work_events_are_recordable_and_they_need_the_second_interface():
    assert {shape.__module__ for shape in RECORDABLE.values()} == {
        "truegreen_core.history.work_events"
    }
    assert {CATALOGUE[name].interface_version for name in RECORDABLE} == {WORK_HISTORY}


@pytest.mark.parametrize("name", sorted(CATALOGUE.keys() - RECORDABLE.keys()))
def test_what_truegreen_writes_itself_cannot_be_recorded(name):
    with pytest.raises(UnrecordableError, match="cannot be recorded"):
        work_event({"type": name})


@pytest.mark.parametrize("claim", ["outcome", "passed", "verdict", "receipt", "merge_sha"])
@pytest.mark.parametrize("name", ["validate", "task_complete"])
def test_a_work_event_cannot_claim_a_result(name, claim):
    with pytest.raises(UnrecordableError, match=f"no field `{claim}`"):
        work_event({"type": name, "task_ref": "T-1", claim: "pass"})


@pytest.mark.parametrize(
    ("length", "kept"), [(2000, "é" * 2000), (2001, "é" * 2000 + CUT_MARKER)], ids=["fits", "cut"]
)
def test_summaries_and_intents_are_cut_with_a_marker(length, kept):
    text = "é" * length
    assert work_event({"type": "validate", "task_ref": "T", "summary": text}).summary == kept
    assert work_event({"type": "plan_proposed", "plan_name": "p", "intent": text}).intent == kept


def test_null_is_the_same_as_leaving_a_field_out():
    fields = {"type": "task_complete", "task_ref": "T"}
    assert work_event(fields | {"summary": None, "usage": None}) == work_event(fields)


def test_a_question_is_kept_whole():
    fields = {"type": "recon_started", "recon_id": "r", "question": "why? " * 5000}
    assert work_event(fields).question == fields["question"]


def test_a_cost_that_nobody_reported_is_null():
    usage = {"model": "small", "input_tokens": 900}
    event = work_event({"type": "halt", "task_ref": "T", "usage": usage})
    assert event.model_dump(mode="json")["usage"][0]["cost_usd"] is None


@pytest.mark.parametrize("cost", [-1, float("nan"), float("inf"), "0.3", True])
def test_a_cost_must_be_a_plain_amount(cost):
    with pytest.raises(UnrecordableError, match="cost_usd"):
        work_event({"type": "halt", "task_ref": "T", "usage": {"model": "m", "cost_usd": cost}})
