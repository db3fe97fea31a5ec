"""The words by which a job or a command says that it runs tests."""

import re

_TESTS = re.compile(
    r"(?<!la)(?<!at)(?<!fas)test|(?<![a-z])(tox|nox|r?spec|jest|mocha|phpunit|pest|e2e|truegreen"
    r"|(mvnw?|gradlew?|make) (verify|check))(?![a-z])",
    re.IGNORECASE,
)


def names_tests(*texts: str) -> bool:
    return any(map(_TESTS.search, texts))
