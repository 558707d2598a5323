"""The one rule by which a name that a user gives finds its gene, or any other feature."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from oncoscale.errors import OncoscaleError

if TYPE_CHECKING:
    from oncoscale.reference import Reference


def current_symbols(reference: "Reference | None") -> dict[str, str]:
    """Today's symbol for each of a reference's names, in capitals."""
    return {} if reference is None else reference.symbols


class GeneNames:
    """Finds a name among the known ones: as it is, else in any letter case, else as another name of the same gene.

    The reference, or its `current_symbols`, gives those other names: aliases, earlier symbols and stable IDs.
    """

    def __init__(self, known: Iterable[str], reference: "Reference | dict[str, str] | None" = None) -> None:
        self._known, self._reference = frozenset(known), reference

    @cached_property
    def _capitals(self) -> dict[str, str]:
        return {name.upper(): name for name in sorted(self._known, reverse=True)}

    @cached_property
    def symbols(self) -> dict[str, str]:
        return self._reference if isinstance(self._reference, dict) else current_symbols(self._reference)

    @cached_property
    def _by_symbol(self) -> dict[str, str]:
        """Each known name under today's symbol, since a cohort that was read without the reference has old ones."""
        old = {self.symbols[key]: name for key, name in self._capitals.items() if key in self.symbols}
        return old | {name: name for name in self._known}

    def get(self, name: str) -> str | None:
        """The known spelling of a name, if there is one."""
        if name in self._known:
            return name
        found = self._capitals.get(name.upper())
        symbol = None if found else self.symbols.get(name.upper())
        return self._by_symbol.get(symbol) if symbol else found

    def spelt(self, names: Iterable[str]) -> list[str]:
        """Each name in its known spelling; an unknown one as it is."""
        return [self.get(name) or name for name in names]

    def require(self, names: Iterable[str]) -> list[str]:
        """As `spelt`, but a name that not even the reference knows is an error."""
        spelt = self.spelt(names)
        strangers = (name for name in spelt if name not in self._known)
        if unknown := [name for name in strangers if name.upper() not in self.symbols]:
            raise OncoscaleError(f"no gene is named {', '.join(unknown)}: use the symbol that the input uses")
        return spelt
