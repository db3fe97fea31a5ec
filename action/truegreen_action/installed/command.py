"""What a command's words say about the programs that it starts."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

# These run what the project wrote, in whichever language.
_LAUNCHERS = frozenset({"make", "gmake", "just", "task", "mise", "bash", "sh"})
_MAX_WORDS = 200


@dataclass(frozen=True)
class Command:
    text: str
    root: Path
    folder: Path
    variables: Mapping[str, str]

    @cached_property
    def words(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"""[^\s;&|()<>'"`]+""", self.text)))[:_MAX_WORDS]

    @cached_property
    def names(self) -> set[str]:
        return {Path(word).name for word in self.words}

    @cached_property
    def programs(self) -> list[Path]:
        """Each word that names one, which errs towards too many."""
        path = self.variables.get("PATH")
        paths = (str(self.folder / word) if "/" in word else word for word in self.words)
        return [Path(found) for each in paths if (found := shutil.which(each, path=path))]

    @cached_property
    def folders(self) -> list[Path]:
        """Those that it enters with `cd`, its own, and those above it up to the root."""
        entered = re.findall(r"""\b(?:cd|pushd) +["']?([^\s;&|()'"]+)""", self.text)
        starts = [Path(os.path.normpath(self.folder / each)) for each in (*entered, ".")]
        upwards = (each for start in starts for each in (start, *start.parents))
        return [each for each in dict.fromkeys(upwards) if each.is_relative_to(self.root)]

    def files(self, *patterns: str) -> list[Path]:
        return [file for each in self.folders for name in patterns for file in each.glob(name)]

    def may_use(self, *manifests: str) -> bool:
        """Whether it starts a script or target of a project that has one of these files."""
        is_opaque = self.names & _LAUNCHERS or any(
            each.is_relative_to(self.root) for each in self.programs
        )
        return bool(is_opaque and self.files(*manifests))
