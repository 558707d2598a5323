"""Features against tumour types, or the groups of any clinical column."""

import numpy as np
import polars as pl

from oncoscale.arrays import Bits, Floats, Ints
from oncoscale.associations.counts import hypergeometric_tail
from oncoscale.associations.design import PARTS, feature_keys
from oncoscale.associations.priors import normalised, weighted_q
from oncoscale.associations.tables import CLUSTER_SHARES, ENRICHMENT
from oncoscale.background.overlap import OverlapTest
from oncoscale.features import Features, pack
from oncoscale.features.matrix import ones


def enrichment(
    features: Features, groups: pl.Series, types: Ints, *, evidence: Floats | None, min_samples: int
) -> dict[str, pl.DataFrame]:
    """The tables ``enrichment`` and ``cluster_shares``. Tumours whose group is null are left out.

    Without each feature's ``evidence`` of being a driver, the test is Fisher's, one-sided. With it, `OverlapTest`
    compares tumours of like burden and, unless that fixes the group, of like ``types``. Each test is then weighted
    by the evidence times the standard deviation of its count, to which the z of a given odds ratio is proportional.
    """
    if groups.drop_nulls().n_unique() < 2 or not len(features):
        return {"enrichment": ENRICHMENT(), "cluster_shares": CLUSTER_SHARES()}
    # Groups that are too small to test share the last code, and serve as controls.
    sizes = groups.drop_nulls().value_counts()
    names = sizes.filter(pl.col("count") >= min_samples).to_series().sort()
    known = groups.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int64).fill_null(len(names))
    code = np.where(groups.is_null(), -1, known.to_numpy())
    members = code == np.arange(len(names) + 1)[:, None]
    having, assayed = _per_group(features.bits, members), _per_group(features.masks, members)[features.assay]
    keys = feature_keys(features).with_row_index("row")
    keys = keys.join(keys.filter(kind="gene").select("gene", whole="row"), on="gene", how="left").sort("row")
    keys = keys.with_columns(whole=pl.when(pl.col("kind").is_in(PARTS)).then("whole"))
    mutated = having[keys["whole"].fill_null(keys["row"]).to_numpy()]

    with_feature, everyone = having.sum(axis=1), assayed.sum(axis=1)
    testable = (with_feature >= min_samples)[:, None] & (assayed > 0) & (assayed < everyone[:, None])
    cells = row, group = np.nonzero(testable[:, :-1])
    seen, marked, drawn, total = having[cells], with_feature[row], assayed[cells], everyone[row]
    p = fisher = hypergeometric_tail(seen, marked, drawn, total)
    expected = marked * drawn / total
    weights = np.ones(len(row))
    if evidence is not None and len(row):
        weights = normalised(
            evidence[row] * np.sqrt(expected * (1 - drawn / total) * (1 - marked / total).clip(1e-9))
        )
        nested = len(np.unique((types * len(members) + code)[code >= 0])) == len(np.unique(types[code >= 0]))
        tested, place = np.unique(row, return_inverse=True)
        test = OverlapTest(features.take(tested), strata=np.where(code < 0, -1, 0 if nested else types))
        tails = test.in_groups(np.arange(len(tested))[:, None].tolist(), members[:-1])
        flat = place * len(names) + group
        p, expected = (
            np.where(tails.excess[flat] > 0, tails.mid[flat], 1),
            (seen - tails.excess[flat]).clip(0),
        )
    table = np.stack([seen, marked - seen, drawn - seen, total - marked - drawn + seen])
    a, b, c, d = table + 0.5 * (table == 0).any(axis=0)
    tests = keys[row].with_columns(
        group=names.gather(group),
        samples=seen,
        assayed=drawn,
        expected=expected,
        odds_ratio=a * d / (b * c),
        p=p,
        q=weighted_q(p, weights),
        p_fisher=fisher,
        p_within_gene=hypergeometric_tail(seen, marked, mutated[cells], mutated.sum(axis=1)[row]),
    )
    tests = tests.with_columns(p_within_gene=pl.when(pl.col("whole").is_not_null()).then("p_within_gene"))

    outside = (keys["kind"] == "outside").to_numpy()
    mutations, clustered = mutated[outside, :-1].sum(axis=0), (mutated - having)[outside, :-1].sum(axis=0)
    shares = pl.DataFrame({"group": names, "mutations": mutations, "in_clusters": clustered})
    shares = shares.filter(mutations > 0).with_columns(share=pl.col("in_clusters") / pl.col("mutations"))
    return {
        "enrichment": ENRICHMENT(tests.sort("p", "p_fisher", "feature", "group")),
        "cluster_shares": CLUSTER_SHARES(shares.sort(-pl.col("share"), "group")),
    }


def _per_group(bits: Bits, members: np.ndarray) -> Ints:
    """Rows x groups: how many of each row's tumours are in each group."""
    return np.column_stack([ones(bits & mask) for mask in pack(members)])
