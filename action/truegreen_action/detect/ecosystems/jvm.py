"""Maven and Gradle builds."""

import re

from truegreen_action.detect.candidate import Candidate, Step, placed
from truegreen_action.detect.countable import REPORTS
from truegreen_action.manifests.project import Project

MANIFESTS = (
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
)
_SCRATCH = {"maven": ["**/target/**"], "gradle": ["**/build/**", "**/.gradle/**", ".kotlin/**"]}
_JAVA_VERSION = re.compile(
    r"(?:release>|source>|java\.version>|JavaLanguageVersion\.of\(|jvmToolchain\()(?:1\.)?(\d\d?)\b"
)


def detect(project: Project) -> list[Candidate]:
    if project.has("pom.xml"):
        tool = "maven"
        run = f"{'./mvnw' if project.has('mvnw') else 'mvn'} --batch-mode test"
    else:
        tool = "gradle"
        # Gradle would otherwise skip tests that are up to date, or restore their results.
        run = (
            f"{'./gradlew' if project.has('gradlew') else 'gradle'} cleanTest test --no-build-cache"
        )
    obstacle = "" if project.files(r"(?:^|/)(?:src/\w*[tT]est|tests?)/") else "it has no test yet"
    check = Candidate("test", run, report=(REPORTS[tool],), tool=tool, obstacle=obstacle)
    version = _JAVA_VERSION.search("".join(map(project.text, MANIFESTS)))
    setup: Step = {
        "uses": "actions/setup-java@v5",
        "with": {"distribution": "temurin", "java-version": version[1] if version else "21"},
    }
    return placed(
        [check],
        project,
        family=tool,
        toolchain="java -version",
        scratch=_SCRATCH[tool],
        setup=[setup],
    )
