"""One identity for each gene, residue, mutation and patient."""

import numpy as np
import polars as pl
import pytest
from io_files import call, rows, table, write

from oncoscale.cohort.related import components, related
from oncoscale.io import read


@pytest.fixture
def cohort_of(tmp_path):
    return lambda *files: read([write(tmp_path, f"{n}.maf", calls) for n, calls in enumerate(files)])


def test_symbols_turned_into_dates(cohort_of):
    symbols = ["9-Sep", "SEPT9", "SEPTIN9", "1-Mar", "2019-09-09 00:00:00"]
    cohort = cohort_of([call(f"S{n}", symbol, pos=1000 * (n + 1)) for n, symbol in enumerate(symbols)])
    assert cohort.mutations["gene"].to_list() == ["1-Mar", *["SEPTIN9"] * 4]
    assert any("9-Sep" in note and "meant by 1-Mar" in note for note in cohort.notes)


def test_two_known_symbols_of_a_gene_are_one(cohort_of):
    genes = [
        ("KMT2C", 7),
        ("KMT2C", 7),
        ("MLL3", 7),
        ("KMT2D", 12),
        ("MLL2", 19),
        ("CCL4L1", 17),
        ("CCL4L2", 17),
    ]
    calls = [call(f"S{n}", gene, "", 1000 * (n + 1), chrom=chrom) for n, (gene, chrom) in enumerate(genes)]
    assert cohort_of(calls).mutations.sort("sample")["gene"].to_list() == [
        gene.replace("MLL3", "KMT2C") for gene, _ in genes
    ]


def test_a_stable_id_joins_symbols(cohort_of):
    calls = [
        call("A", "MLL3", pos=1000, Entrez_Gene_Id=58508),
        call("B", "MLL3", pos=2000, Entrez_Gene_Id=0),
        call("C", "KMT2C", pos=3000, Entrez_Gene_Id=58508, Transcript_ID="ENST01"),
        call("D", "1-Mar", chrom="4", Entrez_Gene_Id=55016),
        call("E", "MARCH1", chrom="4", pos=5000, Entrez_Gene_Id=55016),
        call("F", "TP53", chrom="17", Entrez_Gene_Id=1),
        call("G", "BRAF", chrom="7", Entrez_Gene_Id=1),
    ]
    assert cohort_of(calls).mutations["gene"].to_list() == [
        "BRAF",
        *["KMT2C"] * 3,
        "MARCH1",
        "MARCH1",
        "TP53",
    ]


def exon(gene, start, first, residues):
    """Calls in an exon that begins at base ``start`` with residue ``first``."""
    return [call(f"{gene}{start}.{n}", gene, f"p.A{n}V", start + 3 * (n - first)) for n in residues]


def test_position_joins_symbols(cohort_of):
    cohort = cohort_of(exon("KIAA1", 1000, 1, [3, 9, 30]), exon("NEW1", 1000, 1, [5, 12, 40]))
    assert set(cohort.mutations["gene"]) == {"NEW1"}


def test_a_read_through_is_not_its_first_gene(cohort_of):
    cohort = cohort_of(exon("G1-G2", 1000, 1, [3, 9, 30]), exon("G1", 1000, 1, [5, 12, 40]))
    assert set(cohort.mutations["gene"]) == {"G1", "G1-G2"}


def test_a_genomic_position_is_no_residue():
    cohort = read(pl.DataFrame({"sample": "A", "gene": "KRAS", "class": "missense", "position": "12:2539"}))
    assert rows(cohort, "residue") == [(None,)]


def test_overlapping_genes_stay_apart(cohort_of):
    other_frame = cohort_of(exon("G1", 1000, 1, [3, 9, 30]), exon("G2", 1000, 50, [52, 58, 79]))
    own = [10, 40, 70, 90]
    shared = cohort_of(
        exon("G1", 1000, 1, own) + exon("G1", 9000, 100, [105, 110]),
        exon("G2", 5000, 1, own) + exon("G2", 9000, 100, [105, 112]),
    )
    both = cohort_of([call("A", "G1"), call("A", "G2")])
    for cohort in (other_frame, shared, both):
        assert set(cohort.mutations["gene"]) == {"G1", "G2"}


@pytest.mark.parametrize("transcripts", [("ENST01", "ENST02"), ("", "")])
def test_a_shared_base_settles_the_isoform(cohort_of, transcripts):
    calls = [call(f"S{n}", "G1", "p.V3E", Transcript_ID=transcripts[0]) for n in range(3)]
    calls += [call(f"T{n}", "G1", "p.V5E", Transcript_ID=transcripts[1]) for n in range(2)]
    assert rows(cohort_of(calls), "residue", "protein_change") == [(3, "p.V3E")] * 5


def test_an_isoform_shifts_exon_by_exon(cohort_of):
    main = exon("G1", 1000, 1, [2, 4, 6]) + exon("G1", 5000, 20, [22, 24, 26])
    longer = exon("G1", 1000, 1, [5]) + exon("G1", 5000, 30, [32, 60])
    longer.append(call("X", "G1", "p.E62_A64del", 5096, alt="-", effect="In_Frame_Del"))
    for number, row in enumerate(longer):
        row["sample"] = f"L{number}"
    found = dict(rows(cohort_of(main, longer), "sample", "protein_change"))
    assert [found[f"L{n}"] for n in range(4)] == ["p.A5V", "p.A22V", "p.A50V", "p.E52_A54del"]


def test_split_multi_base_change(cohort_of):
    calls = [
        call("S1", "BRAF", "p.V600E", 100, ref="A"),
        call("S1", "BRAF", "p.V600M", 101),
        call("S2", "BRAF", "p.V600M", 101),
    ]
    cohort = cohort_of(calls)
    assert rows(cohort, "sample", "protein_change", "pos", "ref", "alt") == [
        ("S1", "p.V600K", 100, "AC", "TT"),
        ("S2", "p.V600M", 101, "C", "T"),
    ]
    assert cohort.dropped == {"part of a multi-base change": 1}
    assert any("Multi-base" in note and "BRAF" in note for note in cohort.notes)
    whole = cohort_of([*calls, call("S1", "BRAF", "p.V600K", 100, ref="AC", alt="TT")])
    assert whole.mutations.equals(cohort.mutations)


def test_adjacent_changes_on_different_reads_stay_two(cohort_of):
    assert not cohort_of([call(pos=100, vaf=0.45), call(change="p.G12C", pos=101, vaf=0.05)]).dropped


def test_duplicates_keep_the_deepest_row(cohort_of):
    cohort = cohort_of(
        [call(t_depth=20), call(t_depth=90, chrom="chr12"), call(alt="A", change="p.G12V", t_depth=5)]
    )
    assert (sorted(cohort.mutations["depth"]), cohort.dropped) == ([5, 90], {"duplicate": 1})


def test_one_mutation_on_two_builds(cohort_of):
    old = [call(NCBI_Build="GRCh37"), call("S2", "G1", "p.A5V", 500, NCBI_Build="GRCh37")]
    new = [call(pos=2000, NCBI_Build="GRCh38"), call("S3", "G2", "p.A5V", 500, NCBI_Build="GRCh38")]
    cohort = cohort_of(old, new)
    assert (cohort.mutations["gene"].to_list(), cohort.dropped) == (["G1", "G2", "KRAS"], {"duplicate": 1})


def test_a_patients_samples_merge_under_the_primary(cohort_of):
    primary, spread = "TCGA-ZZ-0001-01A", "TCGA-ZZ-0001-06A"
    cohort = cohort_of([call(spread), call(spread, "TP53", pos=9000), call(primary)])
    assert cohort.samples.select("sample", "patient", "members").rows() == [
        (primary, "TCGA-ZZ-0001", [primary, spread])
    ]
    assert rows(cohort, "sample", "gene") == [(primary, "KRAS"), (primary, "TP53")]
    assert cohort.dropped == {"also in another sample of the patient": 1}


def test_patient_column(tmp_path):
    calls = [call("A"), call("B"), call("C")]
    clinical = table(
        "sample patient sample_type site\nA P1 Metastasis liver\nB P1 Primary lung\nC NA Primary ~"
    )
    cohort = read(write(tmp_path, "a.maf", calls), clinical=write(tmp_path, "c.tsv", clinical))
    assert cohort.clinical.select("sample", "site").rows() == [("B", "lung"), ("C", None)]
    own = [{**row, "patient_id": "P1"} for row in calls]
    assert len(read(write(tmp_path, "b.maf", own)).samples) == 1


@pytest.mark.parametrize("strangers", [0, 100])
def test_one_tumour_under_twenty_names(cohort_of, strangers):
    copies = [call(f"S{name}", f"G{n}", pos=1000 * (n + 1)) for name in range(20) for n in range(80)]
    others = [call(f"O{n}", f"G{n % 80}", pos=1000 * (n % 80 + 1) + n // 2) for n in range(strangers)]
    cohort = cohort_of(copies + others)
    assert (len(cohort.samples), len(cohort.mutations)) == (1 + strangers, 80 + strangers)


def patients(*samples):
    """How many patients `related` finds among samples given as their sites."""
    sample = np.repeat(np.arange(len(samples)), [len(sites) for sites in samples])
    site = np.concatenate(samples).astype(np.uint64) << np.uint64(32)
    return len(set(related(sample, site, len(samples))))


def test_related_samples():
    random = np.random.default_rng(0)

    def private(count):
        return random.integers(10**6, 2**31, count)

    cohort = [private(50) for _ in range(60)]
    trunk = private(80)
    for shared, merged in ((9, 0), (10, 1)):
        assert patients(*cohort, *(np.r_[trunk[:shared], private(20)] for _ in range(2))) == 62 - merged
    regions = [np.r_[random.choice(trunk, 60, replace=False), private(40)] for _ in range(6)]
    assert patients(*cohort, *regions) == 61
    hypermutated = [np.r_[random.choice(30_000, 1000, replace=False)] for _ in range(8)]
    assert patients(*cohort, *hypermutated) == 68
    panels = [np.r_[random.choice(40, 15, replace=False), private(5)] for _ in range(300)]
    assert patients(*panels) == 300
    assert patients(*(np.r_[np.arange(15), sites] for sites in cohort)) == 60
    contaminated = np.concatenate([sites[:15] for sites in cohort[:8]])
    assert patients(*cohort, contaminated) == 61
    frequency = random.beta(0.3, 1, 5000)
    assert patients(*(np.flatnonzero(random.random(5000) < frequency) for _ in range(30))) == 30


def test_components_match_networkx():
    import networkx

    a, b = np.random.default_rng(0).integers(0, 300, (2, 200))
    label = components(a, b, 300)
    for group in networkx.connected_components(networkx.Graph(zip(a, b, strict=True))):
        assert set(np.flatnonzero(label == min(group))) == group


@pytest.mark.parametrize("word", ["not provided", "0", "pending", "redacted", "999"])
@pytest.mark.parametrize("known", [0, 6])
def test_a_placeholder_is_no_patient(cohort_of, word, known):
    strangers = [call(f"S{n}", f"G{n}", pos=1000 * (n + 1), patient=word) for n in range(20)]
    hotspot = [call(f"S{n}", pos=90_000, patient=word) for n in range(12)]
    pairs = [call(f"T{n}", f"H{n}", pos=100_000 + 1000 * n, patient=f"P{n // 2 + 1}") for n in range(known)]
    assert len(cohort_of(strangers + hotspot + pairs).samples) == 20 + known // 2


@pytest.mark.parametrize(("other", "tumours"), [("12", 4), ("998", 2)])
def test_nines_are_a_patient_only_in_their_turn(cohort_of, other, tumours):
    patients = [other, "999", "999", "999"]
    calls = [call(f"S{n}", f"G{n}", pos=1000 * (n + 1), patient=name) for n, name in enumerate(patients)]
    assert len(cohort_of(calls).samples) == tumours


def test_a_patient_with_many_samples_is_known_by_their_mutations(cohort_of):
    regions = [
        call(f"R{n}", f"G{g}", pos=1000 * (g + 1), patient="Smith") for n in range(6) for g in (0, 1, n + 2)
    ]
    assert len(cohort_of(regions).samples) == 1


def test_exact_copies_count_once_unless_chance_explains_them(cohort_of):
    random = np.random.default_rng(0)
    own = [
        [
            (f"G{gene}", 10_000 * (gene + 1) + random.integers(3000))
            for gene in random.choice(99, 2 + n % 4, False)
        ]
        for n in range(60)
    ]
    own += [[("KRAS", 1000)]] * 8 + [[("KRAS", 1000), ("TP53", 5000)]] * 4 + [[("TP53", 5000)]] * 3
    samples = [(f"S{n}", sites) for n, sites in enumerate(own)]
    copies = [(f"{name}{again}", sites) for name, sites in samples[:24] for again in "bc"]
    for given in (samples, samples + copies):
        cohort = cohort_of([call(name, gene, "", pos) for name, sites in given for gene, pos in sites])
        assert len(cohort.samples) == len(samples)


def test_a_merged_call_has_its_best_samples_reads(cohort_of):
    calls = [
        call(sample, gene, pos=pos, VAF=vaf, patient="P1")
        for gene, pos, fractions in (("KRAS", 1000, (0, 0.4, 0.1)), ("TP53", 5000, (0, 0, 0)))
        for sample, vaf in zip(("R1", "R2", "R3"), fractions, strict=True)
    ]
    assert rows(cohort_of(calls), "gene", "vaf") == [("KRAS", pytest.approx(0.4))]


def test_adjacent_bases_in_two_samples_are_two_mutations(cohort_of):
    calls = [call("A", patient="P1"), call("B", change="p.G12C", pos=1001, patient="P1")]
    assert len(cohort_of(calls).mutations) == 2
