"""Every command, and its function, on the 24 TCGA cohorts together."""

import tempfile
from pathlib import Path

from benchmarks.commands import TCGA, build_reference, each_command, warm_up
from oncoscale.reference import open_reference


def rows():
    files, clinical = (sorted(TCGA.glob(pattern)) for pattern in ("*.maf.gz", "*.clinical.tsv.gz"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        reference = open_reference(build_reference(folder / "reference"))
        warm_up(reference)
        # The expression table is of BRCA alone.
        yield from each_command("24 cohorts", files, clinical, reference, folder, skipped=["associate"])
