"""The fitted prior: each gene's length and neutral rates, as other cohorts showed them."""

import functools
from importlib import resources
from os import PathLike
from pathlib import Path

import polars as pl

from oncoscale.cohort.mutations import CLASSES
from oncoscale.errors import InputError

BUILD = "GRCh37"
FILE = "prior.parquet"
#: A call's position if it is on `BUILD`, or on a build that is not stated; else null.
PLACE = pl.when(pl.col("build").fill_null(BUILD) == BUILD).then("pos")

#: What is known of a gene's rate, and how often genes of its length and rate are under selection.
#: Each is a logarithm or a score, and is 0 for a typical gene.
TRAITS = ("rate", "region", "gc", "transversions", "log_weight", *(f"bias_{name}" for name in CLASSES))

PRIOR_SCHEMA = pl.Schema(
    {
        "names": pl.List(pl.String),  # the symbols under which it was seen, the commonest first
        "transcript": pl.String(),
        "chrom": pl.String(),
        "start": pl.Int32(),  # the span of its mutations on BUILD
        "end": pl.Int32(),
        "length": pl.Int32(),
        "silent": pl.Int32(),  # distinct silent sites, summed over cohorts
        "rate_variance": pl.Float32(),
        "indel_prone": pl.Boolean(),  # in some cohort, its indels were damage from transcription
        "paralogous": pl.Boolean(),  # its allele fractions are low, as the reads of a paralogue make them
        "captured": pl.Float32(),  # the share of it that appears to be sequenced, by its number of calls
        **dict.fromkeys(TRAITS, pl.Float32()),
    }
)


def read_prior(path: str | PathLike[str] | None) -> bytes:
    """The content of a file that `oncoscale prior` wrote; without a path, of the one that ships."""
    try:
        return ((resources.files(__package__) / FILE) if path is None else Path(path)).read_bytes()
    except OSError as error:
        raise InputError(f"the prior cannot be read: {error.strerror}", path) from None


def prior_genes(stored: pl.LazyFrame) -> pl.DataFrame:
    """The `PRIOR_SCHEMA` of a stored table. Format 1 named two columns otherwise, and lacked three."""
    if "promise" in stored.collect_schema():
        stored = stored.rename({"promise": "log_weight", "doubt": "rate_variance"})
        stored = stored.with_columns(indel_prone=False, paralogous=False, captured=1)
    return stored.select(PRIOR_SCHEMA.names()).cast(PRIOR_SCHEMA).collect()


@functools.cache
def shipped_prior() -> pl.DataFrame:
    """The lengths and neutral rates that ship with oncoscale."""
    return prior_genes(pl.scan_parquet(read_prior(None)))


@functools.cache
def known_synonyms() -> list[list[str]]:
    """The symbols of each gene that the atlas's cohorts have under several."""
    names = shipped_prior()["names"]
    return names.filter(names.list.len() > 1).to_list()


def match_prior(
    genes: pl.DataFrame, prior: pl.DataFrame, aliases: pl.DataFrame | None = None
) -> pl.DataFrame:
    """Pair genes with rows of the prior, one to one: by transcript, else symbol, else place on the genome.

    ``genes`` has gene, transcript, chrom, place (on `BUILD`, or null) and sites. ``aliases`` maps a ``name``
    to today's ``gene``. Returns ``gene`` and ``entry``.
    """
    prior = prior.with_row_index("entry")
    names = prior.select("entry", name=pl.col("names")).explode("name")
    symbols = [names.select("entry", key=pl.col("name").str.to_uppercase())]
    if aliases is not None:
        symbols.append(names.join(aliases, on="name").select("entry", key=pl.col("gene").str.to_uppercase()))
    found = genes.select("gene", entry=pl.lit(None, pl.UInt32)).clear()

    def unmatched() -> pl.DataFrame:
        return genes.join(found, on="gene", how="anti")

    def claim(pairs: pl.DataFrame) -> pl.DataFrame:
        free = pairs.join(found, on="entry", how="anti")
        best = free.sort("sites", "gene", "entry", descending=[True, False, False])
        single = best.unique("entry", keep="first", maintain_order=True).unique("gene", keep="first")
        return pl.concat([found, single.select("gene", "entry")])

    found = claim(genes.join(prior.select("entry", "transcript"), on="transcript"))
    for keys in symbols:
        found = claim(unmatched().with_columns(key=pl.col("gene").str.to_uppercase()).join(keys, on="key"))
    unnamed = unmatched().drop_nulls(["chrom", "place"]).sort("place")
    spans = prior.join(found, on="entry", how="anti").select("entry", "chrom", "start", "end")
    nearest = unnamed.join_asof(
        spans.cast({"start": pl.Int64}).sort("start", "entry"),
        left_on="place",
        right_on="start",
        by="chrom",
        check_sortedness=False,
    )
    return claim(nearest.filter(pl.col("place") <= pl.col("end")))
