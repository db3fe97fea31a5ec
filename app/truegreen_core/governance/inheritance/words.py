"""The words for the organisation's file and a parent policy."""

from truegreen_core.verdict.findings import Effect, Finding, quote, quote_some
from truegreen_core.verdict.origin import Origin

_KEYS_SHOWN = 20


def inherited(origins: tuple[Origin, ...]) -> Finding:
    keys: dict[str, list[str]] = {}
    for origin in origins:
        for file in origin.files:
            keys.setdefault(file, []).append(origin.key)
    sentences = [f"{quote(file)} sets {quote_some(keys[file], _KEYS_SHOWN)}." for file in keys]
    if locked := [origin.key for origin in origins if origin.is_locked]:
        sentences.append(f"Locked: {quote_some(locked, _KEYS_SHOWN)}.")
    return Finding(
        code="policy-inherited",
        effect=Effect.INFORMS,
        headline=f"The rules come from {quote_some(keys)}",
        found=" ".join(sentences),
        origins=origins,
    )


def locked(keys: tuple[str, ...], source: str) -> Finding:
    return Finding(
        code="policy-locked",
        effect=Effect.INFORMS,
        headline=f"This repository cannot loosen {quote_some(keys)}",
        expected=f"A policy that is at least as strict as what {quote(source)} locks.",
        found="It is looser, so the organisation's value counts, whoever approves.",
        remedy="Remove that from the policy, or ask an owner of the organisation to lift the lock.",
    )


def outdated(source: str) -> Finding:
    return Finding(
        code="policy-outdated",
        effect=Effect.INFORMS,
        headline=f"{quote(source)} is broken, so its last good version applies",
        expected="A valid file that the App can read.",
        found="Its latest version cannot be used.",
        remedy="Ask its owners to repair it. `truegreen validate FILE` gives the line and the fix.",
    )


def organisation_invalid(source: str) -> Finding:
    return Finding(
        code="organisation-policy-invalid",
        effect=Effect.BLOCKS,
        headline=f"The organisation's policy {quote(source)} is broken",
        expected="A valid file, or none.",
        found="It cannot be used, and no earlier version is known.",
        remedy=(
            "Ask an owner of the organisation to repair it. `truegreen validate` in that"
            " repository gives the line and the fix."
        ),
    )
