"""The closed set of event shapes: who writes each, and what an App must know to take it."""

from dataclasses import dataclass
from enum import StrEnum

from truegreen_core.history import (
    admission_events,
    evidence_events,
    gate_events,
    merge_events,
    run_events,
    stage_events,
    sync_events,
    work_events,
)
from truegreen_core.history.chain import Event

VERIFICATION = 1
WORK_HISTORY = 2
AGENT_STOPS = 3
INTERFACE_VERSION = AGENT_STOPS


class Writer(StrEnum):
    APP = "app"  # no client may send it
    COMMAND = "command"  # a `truegreen` command, about what it did itself
    ANYONE = "anyone"  # `truegreen record` and the MCP server, as their caller reports it


@dataclass(frozen=True)
class Declared:
    shape: type[Event]
    writer: Writer
    interface_version: int = VERIFICATION

    @property
    def type(self) -> str:
        return str(self.shape.model_fields["type"].default)

    @property
    def may_be_sent(self) -> bool:
        return self.writer is not Writer.APP


DECLARED = (
    Declared(gate_events.VerdictReached, Writer.APP),
    Declared(gate_events.RunsImported, Writer.APP),
    Declared(gate_events.DefinitionsApproved, Writer.APP),
    Declared(gate_events.OverrideRequested, Writer.APP),
    Declared(gate_events.RerunRequested, Writer.APP),
    Declared(gate_events.ChecksStarted, Writer.APP),
    Declared(gate_events.RequirementChanged, Writer.APP),
    Declared(gate_events.CommandRefused, Writer.APP),
    Declared(merge_events.TaskMerged, Writer.APP),
    Declared(merge_events.TaskUnmerged, Writer.APP),
    Declared(merge_events.GateBypassed, Writer.APP),
    Declared(merge_events.UnverifiedMergeBlocked, Writer.APP),
    Declared(stage_events.StageVerdictReached, Writer.APP),
    Declared(stage_events.DeploymentDecided, Writer.APP),
    Declared(sync_events.EntrySynced, Writer.APP),
    Declared(evidence_events.ReceiptAccepted, Writer.APP),
    Declared(evidence_events.ReuseAccepted, Writer.APP),
    Declared(evidence_events.ArtifactRefused, Writer.APP),
    Declared(sync_events.SyncedReceiptRefused, Writer.APP),
    Declared(run_events.VerificationExecuted, Writer.COMMAND),
    Declared(run_events.UnionVerified, Writer.COMMAND),
    Declared(admission_events.AdmissionDecided, Writer.COMMAND),
    Declared(admission_events.VerificationPlanned, Writer.COMMAND),
    Declared(admission_events.VerificationRequested, Writer.COMMAND),
    Declared(admission_events.StoppedUnproven, Writer.COMMAND, AGENT_STOPS),
    Declared(work_events.PlanProposed, Writer.ANYONE, WORK_HISTORY),
    Declared(work_events.PlanRun, Writer.ANYONE, WORK_HISTORY),
    Declared(work_events.TaskClassified, Writer.ANYONE, WORK_HISTORY),
    Declared(work_events.Dispatch, Writer.ANYONE, WORK_HISTORY),
    Declared(work_events.Validate, Writer.ANYONE, WORK_HISTORY),
    Declared(work_events.TaskComplete, Writer.ANYONE, WORK_HISTORY),
    Declared(work_events.Halt, Writer.ANYONE, WORK_HISTORY),
    Declared(work_events.DisagreementEscalated, Writer.ANYONE, WORK_HISTORY),
    Declared(work_events.ReconStarted, Writer.ANYONE, WORK_HISTORY),
    Declared(work_events.ReconCompleted, Writer.ANYONE, WORK_HISTORY),
)
CATALOGUE = {declared.type: declared for declared in DECLARED}
RECORDABLE = {each.type: each.shape for each in DECLARED if each.writer is Writer.ANYONE}


def declaration(event_type: object) -> Declared | None:
    """None for whatever is not the name of a declared shape."""
    return CATALOGUE.get(event_type) if isinstance(event_type, str) else None
