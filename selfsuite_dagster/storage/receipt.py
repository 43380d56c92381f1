"""What is stored about a partition beside its content."""

from typing import NamedTuple


class Partition(NamedTuple):
    world: str | None = None
    repeat: int | None = None

    @property
    def key(self) -> str | None:
        """As Dagster spells it, with dimensions in the order of their names."""
        return self.world if self.repeat is None else f"{self.repeat}|{self.world}"
