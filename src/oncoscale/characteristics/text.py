"""The sentence on the regression's outliers."""

from collections.abc import Iterator

from oncoscale.analysis import RunData
from oncoscale.report.findings import Topic
from oncoscale.report.wording import NoFinding, best_of_each, gene_of, led_by, say, subject


def characteristics(results: RunData) -> Iterator[str]:
    excess = results.characteristic_residuals.filter("outlier")
    if (genes := best_of_each(excess, "gene")).is_empty():
        yield NoFinding("No gene has far more mutations than the published regression predicts.")
        return
    head = subject(genes, "gene", "has", "have")
    yield say(
        "{} far more mutations than the published regression predicts{}", head, led_by(genes, 6, gene_of)
    )
    if len(new := genes.filter(known=False)):
        yield say(
            "{} not on your list of known genes{}", subject(new, "gene", "is", "are"), led_by(new, 6, gene_of)
        )
    elif genes["known"].any():
        yield "All are on your list of known genes."


TOPICS = (Topic("Regression", "characteristic_residuals", characteristics, tested="gene"),)
