"""An entry of the memory of names."""

from dataclasses import dataclass

KINDS = ("photo", "depiction", "graphic")
CATEGORIES = (*KINDS, "animal", "food", "plant", "place", "object", "event", "person")
TRAITS = 3 + len(CATEGORIES)


@dataclass(frozen=True)
class Entry:
    name: str
    category: str
    meaning: str = ""  # a synset's offset
    parent: int = -1  # the broader entry to fall back on, which comes earlier
    plural: str = ""
    number: str = "count"  # or "mass", or "plural"
    article: str = "a"

    @property
    def traits(self) -> tuple[bool, ...]:
        """All that the decoder knows of it besides its vector. The engine reads the first two."""
        grammar = (self.number == "count", self.article == "an", self.number == "plural")
        return (*grammar, *(self.category == category for category in CATEGORIES))
