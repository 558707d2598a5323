"""From samples to tumours: one for each patient."""

import zlib

import numpy as np
import polars as pl

from oncoscale.cohort.codes import recode
from oncoscale.cohort.copies import copies
from oncoscale.cohort.ids import implied_patient, tcga_sample_type
from oncoscale.cohort.ledger import Ledger, some
from oncoscale.cohort.related import components, related

#: Few patients have this many mutated samples, unless the cohort's patients usually have a third as many.
CROWD = 5


def group_samples(
    samples: pl.DataFrame, rows: pl.DataFrame, listed: list[str], ledger: Ledger
) -> pl.DataFrame:
    """Add each sample's ``tumour`` (its patient's first sample) and its ``member`` rank there, primary first.

    ``samples`` has name, patient and primary, the last two null where unknown. Weak calls relate nobody.
    ``listed`` are the IDs in tables of patients.
    """
    name = pl.col("name")
    sites = (
        rows.select(_site(rows), "sample", pl.col("gene").to_physical()).filter(~rows["weak"]).drop_nulls()
    )
    stated = _believed(samples, sites, listed, ledger)
    samples = samples.with_columns(patient=pl.coalesce(stated, implied_patient(name), name))
    samples = samples.sort(~pl.col("primary").fill_null(False), tcga_sample_type(name).fill_null(0), name)
    samples = samples.with_row_index("row")
    count = len(samples)
    # Samples are one patient's if a column says so or if their names do.
    keys = (pl.col("patient").str.to_uppercase(), pl.coalesce(implied_patient(name), name.str.to_uppercase()))
    firsts = [samples.select(pl.col("row").min().over(key)).to_series().to_numpy() for key in keys]
    known = components(np.tile(np.arange(count), 2), np.concatenate(firsts).astype(np.int64), count)
    patients, patient = np.unique(known, return_inverse=True)
    place = dict(zip(samples["name"], patient.tolist(), strict=True))
    carrier, site = recode(sites["sample"], place.get, pl.Int64()).to_numpy(), sites["site"].to_numpy()
    original = copies(carrier, site, sites["gene"].to_numpy().astype(np.int64), len(patients))
    first = patients[related(original[carrier], site, len(patients))[original]][patient]
    samples = samples.with_columns(
        tumour=samples["name"].gather(first), patient=samples["patient"].gather(first), found=first != known
    ).with_columns(member=pl.int_range(pl.len(), dtype=pl.UInt32).over("tumour"))
    if extra := int((samples["member"] > 0).sum()):
        ledger.notes.append(f"Further samples that were merged into their patient's tumour: {extra:,}.")
    if len(found := samples.filter("found")):
        pairs = some(f"{name} with {tumour}" for name, tumour in found.select("name", "tumour").rows())
        ledger.notes.append(f"Samples that share mutations found nowhere else count as one patient: {pairs}.")
    return samples.drop("row", "found", "primary")


def _believed(samples: pl.DataFrame, sites: pl.DataFrame, listed: list[str], ledger: Ledger) -> pl.Series:
    """The stated patients, without placeholders such as "pending" or 0, which would make strangers one.

    An ID is doubted if it lacks the digits of the others, if it is 999 or the like with no 998 before it, or if
    far more samples have it than any patient would give. It stands if it is ``listed``, if its samples' names
    begin with it, or if most of them have two mutations in common.
    """
    key, size = pl.col("patient").str.to_uppercase().alias("key"), pl.col("size")
    stated = samples.drop_nulls("patient").select("name", key)
    if not stated["key"].is_duplicated().any():
        return samples["patient"]
    after = pl.col("name").str.to_uppercase().str.strip_prefix(pl.col("key"))
    named = ((after.str.len_chars() < pl.col("name").str.len_chars()) & ~after.str.contains(r"^\d")).all()
    ids = stated.group_by("key").agg(size=pl.len(), named=named)
    numbered = pl.col("key").str.contains("[1-9]")
    odd = ~numbered & ((2 * numbered.sum() >= pl.len() - 1) | (size >= CROWD))
    number = pl.col("key").cast(pl.Int64, strict=False)
    odd |= pl.col("key").str.contains("^9{2,18}$") & ~(number - 1).is_in(number.implode())
    crowded = (size >= CROWD) & (size * (pl.len() - 1) >= 3 * (size.sum() - size))
    # Another placeholder must not make this one look usual.
    crowded |= (size >= CROWD) & (size > 3 * size.median())
    doubted = ids.filter(
        size > 1, ~pl.col("named"), ~pl.col("key").is_in([*map(str.upper, listed)]), odd | crowded
    )
    if doubted.is_empty():
        return samples["patient"]
    owner = dict(stated.join(doubted, on="key", how="semi").rows())
    calls = (
        sites.select("site", "sample", key=recode(sites["sample"], owner.get, pl.String()))
        .drop_nulls()
        .unique()
    )
    mutated = calls.with_columns(mutated=pl.col("sample").n_unique().over("key"))
    shared = mutated.group_by("key", "site").agg(
        trunk=(pl.len() > 1) & (2 * pl.len() > pl.col("mutated").first())
    )
    trunks = doubted.join(shared.group_by("key").agg(pl.col("trunk").sum()), on="key", how="left")
    false = trunks.filter(pl.col("trunk").fill_null(0) < (size - 1).clip(upper_bound=2))["key"]
    placeholder = samples.select(key.is_in(false.implode())).to_series().fill_null(False)
    if len(false):
        words = some(samples["patient"].filter(placeholder).unique().sort())
        ledger.notes.append(
            f"Samples whose patient is {words} have too few mutations in common to be one patient's, so each "
            f"counts alone: {placeholder.sum():,}."
        )
    return samples["patient"].set(placeholder, None)


def _site(rows: pl.DataFrame) -> pl.Series:
    """A hash of each variant: of its place, else of its protein change. Null if it has neither."""

    def hashed(name: str) -> pl.Series:
        return recode(rows[name], lambda text: zlib.crc32(text.encode()), pl.UInt64()).fill_null(0)

    site = (hashed("chrom") * 2**32 + rows["pos"].cast(pl.UInt64)).hash() ^ hashed("alt").hash(1)
    if rows["pos"].has_nulls():
        named = (rows["protein_change"].hash() ^ hashed("gene").hash(1)).set(
            rows["protein_change"].is_null(), None
        )
        site = site.zip_with(rows["pos"].is_not_null(), named)
    return site.alias("site")
