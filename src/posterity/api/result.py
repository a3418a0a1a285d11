"""What every analysis returns: one description, and the views that read it."""

from abc import ABC, abstractmethod
from typing import Any

from posterity.api.keeping import Keepable
from posterity.errors import InputError
from posterity.render.description import Description, Table
from posterity.tables.output import Library, to_frame


class Result(Keepable, ABC):
    """The answer of an analysis.

    Attributes:
        _library: Whose frames the caller uses, if the data were a frame.
    """

    _library: Library | None = None

    @abstractmethod
    def describe(self) -> Description:
        """Everything the result says, as plain data. All other views read this."""

    def _main_table(self) -> Table:
        """The description's first table. Override it where the rest costs time."""
        return self.describe().tables[0]

    def table(self, name: str | None = None) -> Any:
        """The main table, or the one called `name`, as the kind of frame the data came in."""
        if name is None:
            return to_frame(self._main_table(), self._library)
        tables = {table.name: table for table in self.describe().tables}
        if name not in tables:
            raise InputError(f"There is no table {name!r}. Choose from: {', '.join(tables)}.")
        return to_frame(tables[name], self._library)

    def to_dict(self) -> dict[str, Any]:
        """The whole result in Python's own types: what ``--json`` prints."""
        from posterity.render.json import to_dict

        return to_dict(self.describe())

    def __repr__(self) -> str:
        from posterity.render.text import to_text

        return to_text(self.describe())
