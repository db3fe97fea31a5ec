"""An entry of `external`: another provider's result, pinned to whoever may post it."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from truegreen_core.model import COMMIT_STATUSES
from truegreen_core.policy.reader import Section
from truegreen_core.policy.values import Count, NotEmpty, Text

Conclusion = Literal["success", "neutral", "skipped"]
Exempted = Literal["fork", "queue", "dependabot"]

_LOGIN = Text(
    "a login",
    "Write the status's `creator.login` with no `@`. An App's is like `\"buildkite[bot]\"`.",
    r"^[A-Za-z0-9][A-Za-z0-9_-]*(\[bot\])?$",
    str.lower,
)


def _is_unset(value: object) -> bool:
    return not value


class External(Section):
    """A check run of one App, or a commit status of one creator."""

    forms = (("name", "app", "accept"), ("status", "creator"))
    optional_in_forms = ("accept",)
    hints: ClassVar = {
        "context": "Did you mean `status`?",
        "login": "Did you mean `creator`?",
        "user": "Did you mean `creator`?",
    }

    status: Annotated[str, Text()] = Field(
        "", description="Give the commit status's context.", exclude_if=_is_unset
    )
    creator: Annotated[str, _LOGIN] = Field(
        "", description="Give the login of the account that posts it.", exclude_if=_is_unset
    )
    name: Annotated[str, Text()] = Field(
        default_factory=lambda fields: fields.get("status", ""),
        description="Give the check run's exact name.",
    )
    app: Annotated[
        int, Count("an App's numeric id", "Use the number in the check run's `app.id`.")
    ] = Field(COMMIT_STATUSES, description="Give the numeric id of the App that posts it.")
    accept: Annotated[tuple[Conclusion, ...], NotEmpty()] = Field(
        (), description="The conclusions that pass, as success always does.", exclude_if=_is_unset
    )
    except_: tuple[Exempted, ...] = Field(
        (), description="The changes that do not need it.", exclude_if=_is_unset
    )
    always: bool = Field(
        False,
        description="Required even when no workflow is. Default: false.",
        exclude_if=_is_unset,
    )

    @property
    def passing(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(("success", *self.accept)))

    def is_named(self, name: str) -> bool:
        """GitHub tells no two contexts apart by their case."""
        return name.lower() == self.name.lower() if self.status else name == self.name

    def demands_all_of(self, other: "External") -> bool:
        return (
            (self.name, self.app, self.creator) == (other.name, other.app, other.creator)
            and set(self.passing) <= set(other.passing)
            and set(self.except_) <= set(other.except_)
            and self.always >= other.always
        )
