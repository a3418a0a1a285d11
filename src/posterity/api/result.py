"""What every analysis returns: one description, and the views that read it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from posterity.api.keeping import Keepable
from posterity.errors import InputError
from posterity.render.description import Description, Table
from posterity.render.destinations import destination
from posterity.tables.output import Library, to_frame

if TYPE_CHECKING:
    import numpy as np
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from posterity.api.checks import Checks
    from posterity.api.draws import Variable
    from posterity.distributions.base import Seed
    from posterity.render.check import Check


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

    def _checks(self) -> Iterable["Check"]:
        """The checks of this fit. Those that read rows again also take `data=`."""
        return ()

    def _draw(self, size: int, rng: "np.random.Generator") -> Mapping[str, "Variable"]:
        """Joint draws of each unknown, by name."""
        raise InputError(f"A result of {self.describe().analysis} has no posterior to draw from.")

    @property
    def _sources(self) -> list[str]:
        """The files and tables that were read."""
        return list(filter(None, self._recipe.sources if self._recipe else ()))

    @property
    def finding(self) -> str:
        """The answer in plain sentences."""
        return self.describe().finding

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences about what was assumed or left out."""
        return self.describe().notes

    def table(self, name: str | None = None) -> Any:
        """The main table, or the one called `name`, as the kind of frame the data came in."""
        if name is None:
            return to_frame(self._main_table(), self._library)
        tables = {table.name: table for table in self.describe().tables}
        if name not in tables:
            raise InputError(f"There is no table {name!r}. Choose from: {', '.join(tables)}.")
        return to_frame(tables[name], self._library)

    def write(self, path: str | PathLike[str]) -> None:
        """Write the main table to a .csv, .tsv or .parquet file, as ``--output`` does.

        An .xlsx workbook also gets the other tables, and a sheet with the finding and the model.
        """
        from posterity.render.text import about
        from posterity.tables import write

        def further() -> Iterable[Table]:
            description = self.describe()
            return *description.tables[1:], about(description)

        write(self._main_table(), destination(path, self._sources, "table.csv"), further)

    def to_dict(self) -> dict[str, Any]:
        """The whole result in Python's own types: what ``--json`` prints."""
        from posterity.render.json import to_dict

        return to_dict(self.describe())

    @property
    def figures(self) -> tuple[str, ...]:
        """The names of the figures that `plot` can draw, the default first."""
        return tuple(self.describe().figures)

    def plot(
        self,
        name: str | None = None,
        *,
        ax: "Axes | None" = None,
        path: str | PathLike[str] | None = None,
        **keywords: Any,
    ) -> "Axes":
        """Draw a figure with Matplotlib, and return its axes.

        Args:
            name: One of `figures`. By default, the first.
            ax: The axes to draw on. By default, those of a new pyplot figure.
            path: A .png, .svg or .pdf file to write instead.
            keywords: The figure's own options, such as ``region="hpd"``.
        """
        from posterity.render.figure import make_figure
        from posterity.render.plots import plot

        if str(name).lower().endswith((".png", ".svg", ".pdf")):
            raise InputError(f"plot takes a figure's name first. For a file, give path='{name}'.")
        return plot(make_figure(self.describe().figures, name, keywords), ax, path)

    def check(self, data: object = None) -> "Checks":
        """Test whether the finding depends on the prior, and whether the model fits.

        Args:
            data: The rows again, for the checks that read them after `load`.
        """
        from posterity.api.checks import Checks, run_checks

        return Checks(run_checks(self, data), self._library)

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page: finding, figures, tables, checks and methods."""
        from posterity.api.reporting import write_report

        write_report(self, path)

    def sample(self, size: int = 4000, rng: "Seed" = None) -> dict[str, "NDArray[Any]"]:
        """Independent draws from the joint posterior: by name, arrays shaped (size, ...).

        Row i of every array is one draw, so any function of them keeps their dependence.
        `rng` is a seed or a NumPy generator.
        """
        return {name: variable.values for name, variable in self._variables(size, rng).items()}

    def to_arviz(self, size: int = 4000, rng: "Seed" = None) -> Any:
        """The draws of `sample` as ArviZ's data, with groups and terms as coordinates."""
        from posterity.api.draws import to_arviz

        return to_arviz(self._variables(size, rng))

    def _variables(self, size: int, rng: "Seed") -> Mapping[str, "Variable"]:
        from posterity.api.draws import draw
        from posterity.distributions.base import generator

        return draw(self._draw, size, generator(rng))

    def __repr__(self) -> str:
        from posterity.render.text import to_text

        return to_text(self.describe())

    def _repr_html_(self) -> str:
        from posterity.render.page import result_fragment

        return result_fragment(self.describe())
