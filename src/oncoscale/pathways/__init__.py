"""Mutually exclusive sets of events: Multi-Dendrix, and modules that are exclusive beyond chance."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, Unpack

from oncoscale.options import AsPublished, File, Input, Names, Option, Shared
from oncoscale.pathways.settings import (
    MAX_SETS,
    MAX_SIZES,
    MIN_SIZE,
    PUBLISHED_MIN_SIZE,
    Sizes,
    numbers,
)
from oncoscale.record import analysis

if TYPE_CHECKING:
    import polars as pl

    from oncoscale.cohort import Cohort
    from oncoscale.features import Features
    from oncoscale.results import Results

#: Events by the name of their set, or a file with lines of a name and its events.
Sets = File | Mapping[str, Sequence[str]]
Network = Annotated[
    "File | pl.DataFrame | None",
    Input("Interacting genes, two on each line; in Python also a frame of a and b."),
]
GeneSets = Annotated[
    Sets | Sequence[Sets] | None,
    Input(
        "Known pathways as GMT, to test for enrichment; in Python also each one's genes by its name.",
        many=True,
    ),
]
_EVENTS, _SEARCH, _TESTS = "Events", "Search", "Modules and tests"


def _is_unlisted_cohort(call: Mapping[str, Any]) -> bool:
    return hasattr(call["data"], "mutations") and "genes" not in call


#: The paper's filters of events are for a cohort without a list of them.
_filter = partial(Option, published_if=_is_unlisted_cohort, panel=_EVENTS)
_sizes = partial(Option, least=1, metavar="N[-M]", typed=str, panel=_SEARCH)


@analysis
def find_pathways(
    cohort: "Cohort | Features",
    *,
    as_published: AsPublished = False,
    events: Annotated[
        Literal["drivers", "clusters", "all"] | None,
        Option(
            "A cohort's drivers and recurrent copy-number events, those split into their hotspots, or all.",
            shown="drivers; all with a list of events, and as published",
            panel=_EVENTS,
        ),
    ] = None,
    genes: Annotated[
        Names | None, Input("Search these events; in a file, one a line.", flag="--genes-file", panel=_EVENTS)
    ] = None,
    exclude: Annotated[Names, Input("Leave these events out.", flag="--exclude-file", panel=_EVENTS)] = (),
    min_samples: Annotated[int, _filter("Tumours that an event needs.", least=1, published=5)] = 1,
    min_frequency: Annotated[
        float, Option("The share of the assayed tumours that it needs.", least=0, most=1, panel=_EVENTS)
    ] = 0.0,
    length_filter: Annotated[
        bool, _filter("Drop genes over 6 kb that a uniform rate explains.", published=True)
    ] = False,
    max_peak_genes: Annotated[
        int | None,
        _filter(
            "Drop copy-number peaks with more genes, unless labelled.", least=1, published=20, shown="any"
        ),
    ] = None,
    merge: Annotated[
        bool,
        _filter(
            "Merge events with the same tumours, and nearby copy-number events with nearly the same.",
            published=True,
        ),
    ] = False,
    metagenes: Annotated[
        Sets | None, Input("Events to merge; in a file, lines of a name and its events.", panel=_EVENTS)
    ] = None,
    sets: Annotated[
        Sizes, _sizes("Sets in a collection.", most=MAX_SETS, published=range(2, 5), parse=numbers)
    ] = range(1, 5),
    min_size: Annotated[
        int | None,
        Option(
            "The fewest events in a set.",
            least=1,
            shown=f"{MIN_SIZE}; as published {PUBLISHED_MIN_SIZE}",
            panel=_SEARCH,
        ),
    ] = None,
    max_size: Annotated[
        Sizes | Literal["any"] | None,
        _sizes(
            "The most events in a set, or 'any'.",
            shown=f"{MAX_SIZES[0]}-{MAX_SIZES[-1]}",
            parse=lambda sizes: sizes if isinstance(sizes, str) and sizes == "any" else numbers(sizes),
        ),
    ] = None,
    alpha: Annotated[
        float, Option("The cost of overlap, against 1 for coverage.", least=0, most=1000, panel=_SEARCH)
    ] = 1.0,
    sets_per_event: Annotated[
        int | None,
        Option(
            "Sets, and modules, that one event may join.",
            least=1,
            shown="2 modules; 1 set, or 2 if events are shared",
            panel=_SEARCH,
        ),
    ] = None,
    shared_events: Annotated[
        int | None,
        Option(
            "Events that two sets may share.",
            least=0,
            shown="0; 1 if an event may join more sets",
            panel=_SEARCH,
        ),
    ] = None,
    cluster_pairs: Annotated[bool, Option("Let one gene's hotspots share a set.", panel=_SEARCH)] = False,
    greedy: Annotated[
        bool, Option("Take the best set first (Iter-Dendrix), in place of the optimum.", panel=_SEARCH)
    ] = False,
    each_group: Annotated[
        bool, Option("Repeat within each cancer type or other group of tumours.", panel=_SEARCH)
    ] = False,
    effort: Annotated[
        float,
        Option(
            "A factor on the steps after which a search stops, with a proven gap.",
            above=0,
            most=1e6,
            panel=_SEARCH,
        ),
    ] = 1.0,
    modules: Annotated[
        Literal["exclusive", "graph"],
        Option("Significant sets, or the components of the paper's graph.", published="graph", panel=_TESTS),
    ] = "exclusive",
    min_runs: Annotated[
        int, Option("Grid cells that an edge of the graph needs.", least=1, panel=_TESTS)
    ] = 2,
    permutations: Annotated[
        int | None, Option("Run exactly this many shuffles.", least=0, shown="up to 1000", panel=_TESTS)
    ] = None,
    null: Annotated[
        Literal["burden", "matrix"],
        Option(
            "Shuffles keep totals over all genes within groups of like burden, or totals over the events searched.",
            published="matrix",
            panel=_TESTS,
        ),
    ] = "burden",
    bootstraps: Annotated[
        int | None, Option("Bootstrap samples for stability.", least=0, shown="up to 50", panel=_TESTS)
    ] = None,
    test_set: Annotated[
        Sequence[str], Option("Test a set as given, as in KRAS,NRAS,BRAF.", metavar="EVENTS", panel=_TESTS)
    ] = (),
    test_sets: Annotated[
        Sets | None,
        Input("Named sets of any genes to test as given, in the form of metagenes.", panel=_TESTS),
    ] = None,
    network: Network = None,
    gene_sets: GeneSets = None,
    **shared: Unpack[Shared],
) -> "Results":
    """Find sets of mutually exclusive events, in a cohort or in an .m2 or 0/1 matrix.

    For each cell of a grid, this finds and proves the collection of sets with the greatest total of
    coverage - alpha x overlap (Multi-Dendrix; Leiserson et al. 2013). Unlike the paper's, the default shuffles
    allow for burden, and the default modules hold only events whose exclusivity is significant.

    Example: oncoscale pathways cohort.maf.gz -o out
    """
    from oncoscale.io.events import network_of, sets_of
    from oncoscale.io.gene_sets import read_gene_sets
    from oncoscale.pathways.analysis import search_pathways
    from oncoscale.pathways.events import spelt_sets
    from oncoscale.pathways.settings import Settings, shuffles_in_run
    from oncoscale.pathways.steps import searched_events
    from oncoscale.study import study_or_matrix

    study = study_or_matrix(cohort, as_published=as_published, **shared)
    typed = {text: [name.strip() for name in text.split(";" if ";" in text else ",")] for text in test_set}
    named = {name: study.spelt(members) for name, members in {**sets_of(test_sets), **typed}.items()}
    edges = network_of(network)
    known = spelt_sets(read_gene_sets(gene_sets or {}), study.spelt)
    chosen, priors, notes = searched_events(
        study,
        kind=events,
        take_all=as_published,
        max_peak_genes=max_peak_genes,
        listed=genes,
        exclude=exclude,
        min_samples=min_samples,
        min_frequency=min_frequency,
        length_filter=length_filter,
        merge=merge,
        metagenes=sets_of(metagenes),
    )
    if study is cohort and permutations is None:  # a step of `run`
        permutations = shuffles_in_run(len(chosen.samples))
    settings = Settings.of(
        sum(name not in priors for name in chosen.names),
        as_published=as_published,
        seed=study.seed,
        sets=sets,
        min_size=min_size,
        max_size=max_size,
        alpha=alpha,
        sets_per_event=sets_per_event,
        shared_events=shared_events,
        cluster_pairs=cluster_pairs,
        greedy=greedy,
        each_group=each_group,
        effort=effort,
        modules=modules,
        min_runs=min_runs,
        permutations=permutations,
        null=null,
        bootstraps=bootstraps,
    )
    study.step(
        "pathways",
        lambda: search_pathways(
            chosen, settings, priors=priors, network=edges, gene_sets=known, test_sets=named, notes=notes
        ),
    )
    return study.results()
