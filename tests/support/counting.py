"""Counts a run from its parts, and names the result in one word."""

from truegreen_action.counting.console.reader import ConsoleReader
from truegreen_action.counting.count import count_tests


def count(
    command="make test", out="", err="", code=0, reports=None, env=None, chunk=1 << 16, **more
):
    console = ConsoleReader()
    for stream, text in ((1, out), (2, err)):
        data = text if isinstance(text, bytes) else text.encode()
        for start in range(0, len(data), chunk):
            console.feed(data[start : start + chunk], stream)
    return count_tests(command, code, console, reports, env or {}, **more)


def numbers(tests):
    return tests.passed, tests.failed, tests.errored, tests.skipped


def reading(result):
    """The counts of a run that executed tests, or else the word for why it is no pass."""
    if result.shows_failure:
        return ("fail", *numbers(result.tests)) if result.tests else "fail"
    if result.nothing_to_collect:
        return "no files"
    if result.nothing_selected:
        return "zero"
    return numbers(result.tests) if result.tests else "uncounted"


def report_files(folder, *contents):
    paths = {f"report{n}": folder / f"report{n}" for n in range(len(contents))}
    for path, content in zip(paths.values(), contents, strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return paths
