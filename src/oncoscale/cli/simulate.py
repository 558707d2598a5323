"""`oncoscale simulate`."""

from typing import Annotated, Any

import typer

from oncoscale.cli.adapter import Job, command


def _pathways(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Planted pathways", **settings)


@command("out", "seed", "quiet")
def simulate(
    job: Job,
    tumours: Annotated[
        int | None,
        typer.Option(
            "--tumours", "--samples", min=1, max=1_000_000, help="Patients.", show_default="the scenario's"
        ),
    ] = None,
    scenario: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="typical, hypermutators, apobec, uv, mismatch_repair, pooled, panels, related, small or artefacts.",
        ),
    ] = "typical",
    neutral: Annotated[bool, typer.Option("--neutral", help="Plant nothing: any finding is false.")] = False,
    all_inputs: Annotated[
        bool,
        typer.Option(
            "--all-inputs", help="Also write expression, gene sets, drug responses, survival and a structure."
        ),
    ] = False,
    planted_pathways: Annotated[
        bool,
        _pathways("--planted-pathways", help="Write Multi-Dendrix's simulated matrix in place of a cohort."),
    ] = False,
    genes: Annotated[int, _pathways(min=16, max=100_000, help="Genes in that matrix.")] = 360,
    noise: Annotated[
        float, _pathways(min=0, max=0.1, help="The chance of a passenger in each cell.")
    ] = 0.001,
) -> None:
    """Make a cohort with a known truth.

    Example: oncoscale simulate --scenario uv --neutral -o cohort
    """
    from oncoscale.simulate import simulate_cohort, simulate_pathways
    from oncoscale.simulate.cohort import save_files

    if planted_pathways:
        matrix = simulate_pathways(samples=tumours or 160, genes=genes, noise=noise, seed=job.seed)
        save_files(job.folder, {"matrix.m2": matrix.m2()}, {"truth.tsv": matrix.truth})
        made, signals = f"{len(matrix.features.samples):,} samples, {genes:,} genes", len(matrix.sets)
    else:
        cohort = simulate_cohort(
            tumours, scenario=scenario, neutral=neutral, all_inputs=all_inputs, seed=job.seed
        )
        cohort.save(job.folder)
        made, signals = f"{len(cohort.clinical):,} samples, {len(cohort.maf):,} mutations", len(cohort.truth)
    if not job.quiet:
        print(f"{made} and {signals} planted signals are in {job.folder}")
