"""The reference folder on disk, and the cache that holds fetched ones."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tokenize import TokenError

import numpy as np
import platformdirs
import polars as pl

from oncoscale import __version__
from oncoscale.errors import InputError
from oncoscale.folders import buffered, checksum, settled, staged
from oncoscale.reference.model import Reference, Sites
from oncoscale.reference.sites import SPLICE

FORMAT = 2
BUILDS = ("GRCh38", "GRCh37")
STRUCTURES = "structures"
_RECORD = "reference.json"
_FIRST_TABLES = ("genes", "names", "covariates", "domains", "exons")
#: The tables of each format.
_TABLES = {1: _FIRST_TABLES, 2: (*_FIRST_TABLES, "uniprot", "stretches")}
_ARRAYS = ("codes", "trinucleotides", "classes")


def cache() -> Path:
    """Where fetched references live: ``ONCOSCALE_CACHE``, or else the user's cache folder."""
    return Path(os.environ.get("ONCOSCALE_CACHE") or platformdirs.user_cache_path("oncoscale")).expanduser()


def is_reference(path: Path) -> bool:
    return (settled(path) / _RECORD).is_file()


def fetched() -> dict[str, Path]:
    """The folder of each build that has been fetched."""
    return {build: cache() / build for build in BUILDS if is_reference(cache() / build)}


def open_reference(path: str | PathLike[str] | None = None, *, build: str | None = None) -> Reference | None:
    """Open a reference folder; without ``path``, a fetched one, or None if there is none.

    When both builds are fetched, ``build`` chooses, and GRCh38 is the default. A reference of the other
    build still serves for whatever needs no genomic position.
    """
    if path is not None:
        return read_reference(Path(path))
    folders = fetched()
    return read_reference(folders.get(build or "", next(iter(folders.values())))) if folders else None


def read_reference(path: Path) -> Reference:
    folder = settled(path)
    remedy = "make it again with `oncoscale reference fetch BUILD --again` or `oncoscale reference build`"
    if not is_reference(path):
        raise InputError(f"is not a reference folder, since it has no {_RECORD}: {remedy}", path)
    try:
        record = json.loads((folder / _RECORD).read_text())
        if (version := record["format"]) not in _TABLES:
            raise InputError(f"has format {version}, and this version reads up to {FORMAT}: {remedy}", path)
        checksums = record["files"] if version > 1 else {}
        tables = {name: _table(folder / f"{name}.parquet", checksums) for name in _TABLES[version]}
        sites = None
        if record["contents"]["genes with site counts"]:
            arrays = [np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in _ARRAYS]
            sites = Sites(_table(folder / "sites.parquet", checksums), *arrays)
            sites = _without_assumed_contexts(sites) if version == 1 else sites
        structures = path / STRUCTURES if (path / STRUCTURES).is_dir() else None
        return Reference(
            record["build"],
            **tables,
            sites=sites,
            structures=structures,
            folder=path,
            checksum=checksum(folder / _RECORD),
        )
    except (
        OSError,
        EOFError,
        ValueError,
        KeyError,
        TypeError,
        TokenError,
        pl.exceptions.PolarsError,
    ) as error:
        raise InputError(f"is damaged ({error}): {remedy}", path) from error


def _table(file: Path, checksums: Mapping[str, str]) -> pl.DataFrame:
    """Tables are checked, as they are read whole. The arrays are large and mapped, and format 1 has no checksums."""
    if checksums and checksum(file) != checksums[file.name]:
        raise ValueError(f"{file.name} has changed since it was written")
    return pl.read_parquet(file, glob=False)


def _without_assumed_contexts(sites: Sites) -> Sites:
    """Format 1 counted splice sites in the contexts of the consensus, where the genome's were unknown."""
    if not sites.assumed.any():
        return sites
    trinucleotides = sites.trinucleotides.copy()
    trinucleotides[sites.assumed, SPLICE] = 0
    return replace(sites, trinucleotides=trinucleotides)


def write_reference(reference: Reference, path: Path, sources: Iterable[Path], notes: list[str]) -> None:
    record = {
        "format": FORMAT,
        "oncoscale": __version__,
        "build": reference.build,
        "contents": reference.contents(),
        "sources": [{"name": source.name, "sha256": checksum(source)} for source in sources],
        "notes": notes,
    }
    # Results that a slip of the hand would otherwise replace are moved aside.
    with staged(path, keep_earlier_as=None if is_reference(path) else "earlier") as folder:
        for name in _TABLES[FORMAT]:
            with buffered(folder / f"{name}.parquet") as file:
                getattr(reference, name).write_parquet(file, compression="lz4")
        if reference.sites:
            with buffered(folder / "sites.parquet") as file:
                reference.sites.index.write_parquet(file)
            for name in _ARRAYS:
                with buffered(folder / f"{name}.npy") as file:
                    np.save(file, getattr(reference.sites, name))
        record["files"] = {file.name: checksum(file) for file in sorted(folder.iterdir())}
        (folder / _RECORD).write_text(json.dumps(record, indent=1))
