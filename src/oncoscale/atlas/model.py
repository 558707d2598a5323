"""The atlas and its file."""

import functools
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from hashlib import sha256
from io import BytesIO
from os import PathLike
from typing import IO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from oncoscale.background.prior import prior_genes, read_prior
from oncoscale.cohort.mutations import CLASSES
from oncoscale.errors import InputError

FORMAT = 2
#: The key of the file's metadata that holds the format and the types.
_KEY = "oncoscale"
#: Parquet has no checksum, so the header holds that of the whole file with this in its own place.
_UNSEALED = "0" * 64

TYPE_SCHEMA = pl.Schema(
    {
        "type": pl.String(),
        "tumours": pl.Int64(),
        "source_sites": pl.List(pl.String),  # the second fields of its TCGA barcodes
        "burden_deciles": pl.List(pl.Float64),  # of a tumour's non-silent mutations, from 10% to 90%
    }
)
#: ``entry`` is a row of the atlas's genes.
_ROW = {"entry": pl.UInt32(), "type": pl.String()}
#: The first and last mutated base on GRCh37, by which a place is found under another transcript's numbering.
_BASES = {"first": pl.Int32(), "last": pl.Int32()}
SCHEMAS = {
    "selection": pl.Schema(
        {
            **_ROW,
            "driver": pl.Boolean(),
            "log_p": pl.Float32(),  # log10 of the gene's p_alone
            **{f"observed_{name}": pl.Int32() for name in CLASSES[1:]},
            **{f"expected_{name}": pl.Float32() for name in CLASSES[1:]},
        }
    ),
    "residues": pl.Schema(
        {
            **_ROW,
            "residue": pl.Int32(),
            "ref_aa": pl.String(),
            **_BASES,
            "tumours": pl.Int32(),  # with a missense mutation there
            "rate": pl.Float32(),  # its neutral rate, relative to the gene's average residue
            "log_p": pl.Float32(),
        }
    ),
    "clusters": pl.Schema({**_ROW, "start": pl.Int32(), "end": pl.Int32(), **_BASES, "tumours": pl.Int32()}),
}


def _no_counts() -> NDArray[np.uint32]:
    return np.zeros((0, 0), np.uint32)


@dataclass(frozen=True, eq=False, repr=False)
class Atlas:
    """Neutral rates from many cohorts, and what each of them, fitted alone, shows of selection.

    A prior of format 1 is an atlas without types.

    Attributes
    ----------
    genes
        Lengths and neutral rates, as `PRIOR_SCHEMA`.
    types
        A row for each cancer type, as `TYPE_SCHEMA`.
    mutated, silent
        Genes x types: the tumours with a non-silent mutation, and the silent mutations.
    selection
        For each gene that is a driver in any type, its evidence and its counts by class in every type.
    residues
        In those genes, the residues with more missense mutations than chance gives, in two tumours or more.
    clusters
        Each type's significant clusters along the protein.
    """

    genes: pl.DataFrame
    types: pl.DataFrame = field(default_factory=TYPE_SCHEMA.to_frame)
    mutated: NDArray[np.uint32] = field(default_factory=_no_counts)
    silent: NDArray[np.uint32] = field(default_factory=_no_counts)
    selection: pl.DataFrame = field(default_factory=SCHEMAS["selection"].to_frame)
    residues: pl.DataFrame = field(default_factory=SCHEMAS["residues"].to_frame)
    clusters: pl.DataFrame = field(default_factory=SCHEMAS["clusters"].to_frame)

    def __repr__(self) -> str:
        return f"Atlas({len(self.genes):,} genes, {len(self.types):,} types)"

    def without(self, types: Collection[str]) -> "Atlas":
        """With the same neutral rates, and otherwise as if these types had never been fitted."""
        kept = ~pl.col("type").is_in(list(types))
        known = pl.col("entry").is_in(self.selection.filter(kept, "driver")["entry"].implode())
        columns = self.types.select(kept).to_series().to_numpy()
        return replace(
            self,
            types=self.types.filter(kept),
            mutated=self.mutated[:, columns],
            silent=self.silent[:, columns],
            selection=self.selection.filter(kept, known),
            residues=self.residues.filter(kept, known),
            clusters=self.clusters.filter(kept),
        )

    def write(self, file: IO[bytes]) -> None:
        """One Parquet table with a row for each gene, in which the other tables are lists."""
        stored = self.genes.with_row_index("entry")
        if len(self.types):
            stored = stored.with_columns(mutated_by_type=self.mutated, silent_by_type=self.silent)
        for name in SCHEMAS:
            nested = getattr(self, name).group_by("entry").agg(pl.struct(pl.exclude("entry")).alias(name))
            stored = stored.join(nested, on="entry", how="left", maintain_order="left")
        header = json.dumps({"format": FORMAT, "sha256": _UNSEALED, "types": self.types.to_dicts()})
        stored.drop("entry").rechunk().write_parquet(
            buffer := BytesIO(),
            compression_level=19,
            statistics=False,
            row_group_size=len(stored),
            metadata={_KEY: header},
        )
        content = buffer.getvalue()
        file.write(content.replace(_UNSEALED.encode(), sha256(content).hexdigest().encode()))


@functools.cache
def shipped_atlas() -> Atlas:
    return _read(None)


def load_atlas(path: str | PathLike[str] | None) -> Atlas:
    """The atlas in a file that `oncoscale prior` wrote; without a path, the one that ships."""
    return shipped_atlas() if path is None else _read(path)


def _read(path: str | PathLike[str] | None) -> Atlas:
    content = read_prior(path)
    try:
        header = json.loads(
            pl.read_parquet_metadata(BytesIO(content)).get(_KEY, '{"format": 1, "types": []}')
        )
        if header["format"] > FORMAT:
            raise InputError("a later release of oncoscale wrote this prior; upgrade to use it", path)
        seal = header.get("sha256")
        if seal and sha256(content.replace(seal.encode(), _UNSEALED.encode())).hexdigest() != seal:
            raise InputError("the prior is damaged; copy or fit it again", path)
        stored = pl.read_parquet(content)
        genes = prior_genes(stored.lazy())
        if not header["types"]:
            return Atlas(genes)
        rows = stored.with_row_index("entry")
        tables = {
            name: rows.select("entry", name).drop_nulls().explode(name).unnest(name).cast(schema)
            for name, schema in SCHEMAS.items()
        }
        return Atlas(
            genes,
            pl.DataFrame(header["types"], TYPE_SCHEMA),
            stored["mutated_by_type"].to_numpy(),
            stored["silent_by_type"].to_numpy(),
            **tables,
        )
    except (OSError, KeyError, TypeError, json.JSONDecodeError, pl.exceptions.PolarsError):
        raise InputError("not a prior written by `oncoscale prior`", path) from None
