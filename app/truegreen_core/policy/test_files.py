"""The files that say which tests there are and what they check."""

from functools import lru_cache

from truegreen_core.policy.globs import GlobSet
from truegreen_core.policy.policy import Check

_TESTS = (
    "**/{test,tests,spec,specs,__tests__,e2e}/**",
    "**/{test_*,*_test,*_tests,*_spec,*.test,*.spec,*Test,*Tests,test,tests}.*",
)
_FIXTURES = ("**/{testdata,fixtures,__fixtures__,__mocks__,__snapshots__}/**", "**/conftest.py")
_RUNNER_SETTINGS = (
    "**/{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,pyproject.toml,setup.cfg,tox.ini}",
    "**/{jest,vitest,vite,ava,playwright}.{config,setup,workspace}.*",
    "**/{.mocharc.*,package.json,Cargo.toml,nextest.toml,noxfile.py,.rspec,phpunit.xml*}",
    "**/{pom.xml,build.gradle,build.gradle.kts,*.runsettings}",
)
USUAL_TEST_FILES = (*_TESTS, *_FIXTURES, *_RUNNER_SETTINGS)

_globs = lru_cache(GlobSet)


def files_of_tests(check: Check | None) -> GlobSet:
    """An ad hoc command has no check, and so the usual ones."""
    return _globs(check.test_files if check and check.test_files else USUAL_TEST_FILES)
