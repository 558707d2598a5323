"""A finished chart, and its export."""

import textwrap
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import vl_convert

from oncoscale.errors import OncoscaleError
from oncoscale.folders import write_whole
from oncoscale.plots.parts import Spec
from oncoscale.plots.seal import sealed

PNG_PPI = 300
#: Vega does not wrap a subtitle. Its lines get about the chart's width, at so many pixels a letter, or else this many.
_LETTER, _LINE = 5.3, 100


@dataclass(frozen=True, eq=False, repr=False)
class Figure:
    """A chart that shows inline in a notebook and saves as SVG, PNG or PDF.

    Attributes
    ----------
    spec
        The Vega-Lite specification, data included. Edit it to restyle the figure.
    """

    spec: Spec

    def __repr__(self) -> str:
        return f"Figure({self.spec['description']!r})"

    def _repr_svg_(self) -> str:
        title = self.spec.get("title")
        if not isinstance(title, dict) or "subtitle" not in title:
            return vl_convert.vegalite_to_svg(self.spec)
        given = [title["subtitle"]] if isinstance(title["subtitle"], str) else title["subtitle"]
        width = self.spec.get("width")
        letters = max(_LINE, int(width / _LETTER)) if isinstance(width, int | float) else _LINE
        lines = [line for text in given for line in textwrap.wrap(text, letters, break_on_hyphens=False)]
        return vl_convert.vegalite_to_svg(self.spec | {"title": title | {"subtitle": lines}})

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the figure in the format that the name ends in: ``.svg``, ``.png`` (300 ppi) or ``.pdf``."""
        file = Path(path)
        match file.suffix.lower():
            case ".svg":
                content = self._repr_svg_().encode()
            case ".png":
                content = vl_convert.svg_to_png(self._repr_svg_(), ppi=PNG_PPI)
            case ".pdf":
                content = vl_convert.svg_to_pdf(self._repr_svg_())
            case _:
                raise OncoscaleError(f"{file}: a figure's name must end in .svg, .png or .pdf")
        try:
            write_whole(file, sealed(content))
        except OSError as error:
            raise OncoscaleError(f"cannot write {file}: {error.strerror}") from None
        return file
