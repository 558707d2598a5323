"""Associations that cannot be told from mutation burden, which is sometimes the biology.

Loss of mismatch repair or of POLE's proofreading causes the burden, so holding burden equal hides what it does.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from scipy.special import ndtri

from oncoscale.arrays import Floats, Ints, Mask
from oncoscale.associations.align import Sheet
from oncoscale.associations.design import Design
from oncoscale.associations.discoveries import Tested, discoveries
from oncoscale.associations.kernels import Singles
from oncoscale.associations.ranks import RankTest, corrected_log_p, rank, row_tasks
from oncoscale.associations.tables import BURDEN_ASSOCIATIONS
from oncoscale.parallel import pmap

#: A feature goes with burden if the rank test of its tumours' other mutations has a two-sided p below this.
_BURDEN_P = 1e-4
#: The strongest outcomes that are listed for a feature.
_LISTED = 20


def with_burden(
    design: Design,
    sheet: Sheet,
    outcome: str,
    found: pl.DataFrame,
    *,
    only_higher: bool = False,
    min_varying: float = 0,
) -> pl.DataFrame:
    """The features that go with burden, tested again with burden ignored.

    Each row of ``sheet`` gets van Elteren's test within the blocks of ``design``, which must not set hypermutated
    tumours apart. q is the larger of the Benjamini-Hochberg rates within the feature and, weighted, over all of them.

    What was ``found`` at equal burden (feature, target) is not listed again. An outcome is left out
    unless a share ``min_varying`` of the tumours differ from its commonest value.
    """
    assert design.burden is not None
    parts, tests = [], []
    for keys, columns, edges, labels, _ in replace(design.pooled(), burden=None).against_rest(sheet.tumours):
        burden = design.burden[np.ix_(design.features.rows(keys["feature"]), sheet.tumours[columns])]
        burden_z = np.diagonal(RankTest(labels, edges)(rank(burden.astype(float), edges).scores).z)
        if not len(chosen := np.flatnonzero(np.abs(burden_z) > -ndtri(_BURDEN_P / 2))):
            continue
        work = partial(_test, RankTest(labels[chosen], edges), columns, max(min_varying * len(columns), 1))
        used, z, log_p = map(
            np.concatenate, zip(*pmap(work, row_tasks(sheet.values, len(columns))), strict=True)
        )
        keys = keys[chosen].with_columns(samples=labels[chosen].sum(axis=1), burden_z=burden_z[chosen])
        parts.append((keys, sheet.names.filter(used), z))
        tests.append(Tested(log_p, keys["prior"].to_numpy()))
    if not parts or (passed := discoveries(tests)).is_empty():
        return BURDEN_ASSOCIATIONS()
    named = []
    for (part,), own in passed.partition_by("part", as_dict=True).items():
        (keys, targets, z), labeling, place = parts[part], own["labeling"].to_numpy(), own["place"].to_numpy()
        named.append(
            keys[labeling].with_columns(
                own["p"], own["q"], target=targets.gather(place), z=z[place, labeling]
            )
        )
    rows = (
        pl.concat(named)
        .lazy()
        .filter((pl.col("z") > 0) | (not only_higher))
        .join(found.lazy(), on=found.columns, how="anti")
        .sort("p", "feature", "target")
        .filter(pl.int_range(pl.len()).over("feature") < _LISTED)
    )
    side = pl.when(pl.col("z") > 0).then(pl.lit("up")).otherwise(pl.lit("down"))
    return BURDEN_ASSOCIATIONS(rows.with_columns(outcome=pl.lit(outcome), direction=side).collect())


def _test(test: RankTest, columns: Ints, min_varying: float, values: Floats) -> tuple[Mask, Singles, Singles]:
    """Which rows vary enough; and for those, z and log p."""
    ranks = rank(values, test.edges, columns)
    statistics, used = test(ranks.scores, ranks.measured), ranks.varying >= min_varying
    return used, statistics.z[used].astype(np.float32), corrected_log_p(statistics)[used].astype(np.float32)
