"""Where each value of a document was written."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

# Most values are scalars, and they share this.
_NO_CHILDREN: Mapping[str | int, "Outline"] = {}


@dataclass(frozen=True, slots=True)
class Outline:
    """A tree with the shape of a document's data. A mapping's entry has the line of its key."""

    line: int | None = None
    children: Mapping[str | int, "Outline"] = field(default_factory=lambda: _NO_CHILDREN)
    spelling: str | None = None

    def child(self, key: str | int) -> "Outline":
        return self.children.get(key) or Outline()

    def nearest(self, keys: Iterable[str | int]) -> "Outline":
        """The deepest outline along these keys whose line is known."""
        outline = nearest = self
        for key in keys:
            outline = outline.child(key)
            if outline.line is not None:
                nearest = outline
        return nearest
