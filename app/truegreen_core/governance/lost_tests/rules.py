"""Which lost tests need approval."""

from truegreen_core.facts.comparisons import Comparison

# A fall needs approval when it is larger than both.
TESTS_ALLOWED = 3
PERCENT_ALLOWED = 2


def falls_far(comparison: Comparison) -> bool:
    fall = comparison.before - comparison.after
    # One test taken out beside an edit of code may be the one that fails, with no run to show it.
    # And a change that hides the names would escape the rules that need them.
    if (comparison.edits_test_files and comparison.edits_code) or comparison.hides_names:
        return fall > 0
    return fall > TESTS_ALLOWED and 100 * fall > PERCENT_ALLOWED * comparison.before


def switches_off(comparison: Comparison) -> bool:
    """With no edit of a test file, a skip is the doing of the machine or of the day."""
    return comparison.switched_off.count > 0 and comparison.edits_test_files


def is_held(comparison: Comparison) -> bool:
    return falls_far(comparison) or switches_off(comparison) or comparison.had_failed.count > 0
