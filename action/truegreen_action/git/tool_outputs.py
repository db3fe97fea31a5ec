"""The untracked files that tools are known to leave, and which are scratch in any repository."""

import re

# Python writes these from tracked files whenever it imports or installs them.
_PYTHONS_OWN = r"__pycache__/[^/]+\.pyc(?:\.\d+)?|[^/]+\.egg-info/[^/]+"
_FILES = r"""
    \.coverage(?:\.[^/]+\.\d+\.[^/]+)? | coverage\.(?:xml|json|lcov|out|txt|html|cobertura\.xml)
    | lcov\.info | cover\.out | [^/]+\.(?:coverprofile|gcda|gcov|profraw) | cobertura\.xml
    | (?:junit|nosetests|test-results)\.xml | tarpaulin-report\.(?:html|json)
    | \.phpunit\.result\.cache | \.eslintcache | \.rspec_status
"""
# `coverage` and `test-results` may hold source too, so there only the reports' own names count.
_FOLDERS = r"""
    (?:htmlcov|\.nyc_output|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.hypothesis|\.phpunit\.cache
      |playwright-report|coverage/(?:lcov-report|\.?tmp))/.+
    | coverage/(?:.+\.(?:html|png)|(?:base|prettify)\.css|(?:block-navigation|prettify|sorter)\.js
      |coverage-(?:final|summary)\.json|(?:clover|cobertura-coverage)\.xml|\.(?:last_run|resultset)\.json)
    | test-results/(?:\.last-run\.json|[^/]+\.xml) | TestResults/.+\.(?:trx|coverage)
"""
# Compiled at their first use, which a clean checkout never makes.
_OF_PYTHON = rf"(?:^|/)(?:{_PYTHONS_OWN})\Z"
_OF_TEST_TOOLS = rf"(?x)(?:^|/)(?:{_FILES}|{_FOLDERS})\Z"
# There, a report can be a sample that tests read, and that its author has yet to commit.
_AMONG_TESTS = (
    r"(?i)(?:^|/)_*(?:tests?|specs?|fixtures?|test_?data|data|samples?|resources|snapshots)_*/"
)


def is_tool_output(path: str) -> bool:
    if found := re.search(_OF_TEST_TOOLS, path):
        is_hidden = found[0].lstrip("/").startswith(".")
        return is_hidden or not re.search(_AMONG_TESTS, path)
    return bool(re.search(_OF_PYTHON, path))
