"""The data inside the page, as named items of JSON that the scripts unpack on demand."""

import base64
import json
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from isal import igzip
from markupsafe import Markup

#: The longest item, in characters, that is left plain.
_PLAIN = 250_000


def _encoded(value: Any) -> str:
    """JSON, in which a frame is an object of its columns."""
    if isinstance(value, pl.DataFrame):
        return value.select(pl.all().implode()).write_ndjson()
    if isinstance(value, dict) and any(isinstance(part, pl.DataFrame) for part in value.values()):
        return "{" + ",".join(f"{json.dumps(key)}:{_encoded(part)}" for key, part in value.items()) + "}"
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


@dataclass
class Payload:
    """Each item's media type and text. Neither kind of text has a ``<``, so none can break out of its element."""

    items: dict[str, tuple[str, Markup]] = field(default_factory=dict)

    def add(self, name: str, value: Any, *, at_once: bool = False) -> str:
        """Pack a value, and give its name.

        What the report shows ``at_once`` stays plain, since a browser that is told to print does not wait to unpack.
        """
        text = _encoded(value)
        if at_once and len(text) <= _PLAIN:
            self.items[name] = "application/json", Markup(text.replace("<", "\\u003c"))
        else:
            packed = base64.b64encode(igzip.compress(text.encode(), 2, mtime=0))
            self.items[name] = "application/gzip", Markup(packed.decode())
        return name
