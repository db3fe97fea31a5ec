"""Whether a failing test is known to be flaky or fails on the base. Neither excuses it."""
