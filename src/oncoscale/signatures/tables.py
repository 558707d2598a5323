"""Result tables of mutational signatures."""

from oncoscale.tables import FLAG, INT, REAL, TEXT, Table

_SAMPLE = (TEXT, "The tumour.")
_SIGNATURE = (TEXT, "The signature's name.")
_PROCESS = (
    TEXT,
    "Its cause in a word or two, which several signatures may share; its name, if that is unknown.",
)
_CAUSE = (TEXT, "What is thought to cause it.")
_CLASS = (TEXT, "One of the 96 classes, as `A[C>T]G`.")

SIGNATURES = Table(
    "signatures",
    "The mutational signatures that are present in any tumour, by their share.",
    signature=_SIGNATURE,
    cause=_CAUSE,
    samples=(INT, "Tumours in which it is present."),
    share=(REAL, "Its mean share of a tumour's substitutions, over all the tumours that were fitted."),
    mutations=(REAL, "The substitutions that are owed to it, in all."),
    process=_PROCESS,
)

PROCESSES = Table(
    "processes",
    "The signatures of each cause taken together, in the whole cohort and in each cancer type or group.",
    group=(TEXT, "`all`, or a group of `--by`, or else a cancer type."),
    process=(TEXT, "The cause, or the signature if that is unknown."),
    samples=(INT, "Tumours in which any of its signatures is present."),
    main_in=(INT, "Tumours whose main process it is."),
    fitted=(INT, "The group's tumours that had enough substitutions."),
    share=(REAL, "Its mean share of their substitutions."),
    signatures=(TEXT, "Its signatures that are present."),
)

EXPOSURES = Table(
    "exposures",
    "A row for each signature that is present in a tumour.",
    sample=_SAMPLE,
    signature=_SIGNATURE,
    mutations=(REAL, "The tumour's substitutions that are owed to it."),
    share=(REAL, "Their share of the tumour's substitutions."),
    low=(REAL, "Lower end of the share's 95% interval, given that the signature is present."),
    high=(REAL, "Upper end of that interval."),
    probability=(REAL, "The probability that it is present, given this tumour and the others of its type."),
    process=_PROCESS,
)

TUMOUR_PROCESSES = Table(
    "tumour_processes",
    "Each tumour's main process, and how well its signatures fit.",
    sample=_SAMPLE,
    group=(TEXT, "Its group of `--by`, or else its cancer type."),
    substitutions=(INT, "Single-base substitutions with a known context."),
    status=(TEXT, "`fitted`; `poor fit`, where the set may lack a signature; or `too few mutations`."),
    main_process=(TEXT, "The process whose signatures have the largest share together."),
    main_share=(REAL, "That share."),
    cosine=(REAL, "Cosine between the tumour's counts and the fit."),
    expected_cosine=(REAL, "The cosine that a right fit would have, with this few mutations."),
)

CATALOGUE = Table(
    "catalogue",
    "Each tumour's substitutions by class, without the zeros. Not written for a catalogue that was an input.",
    sample=_SAMPLE,
    change=_CLASS,
    mutations=(INT, "Substitutions of that class."),
)

SIGNATURE_PROFILES = Table(
    "signature_profiles",
    "The profiles of the signatures that are present, as scaled for most of the tumours, and of those extracted.",
    signature=_SIGNATURE,
    extracted=(FLAG, "Whether it is the profile that was extracted from this cohort."),
    change=_CLASS,
    share=(REAL, "The class's share of the signature's substitutions."),
)

EXTRACTED = Table(
    "extracted",
    "The signatures that the cohort shows by itself; needs `--extract`.",
    signature=(TEXT, "The name of its match, if their cosine is 0.9 or more; else `New1`, `New2` and so on."),
    match=(TEXT, "The most similar of the signatures that were offered."),
    cosine=(REAL, "Its cosine with that one."),
    mixture_cosine=(REAL, "Its cosine with the best mixture of those offered."),
    new=(FLAG, "Whether both cosines are under 0.9. If so, it was added to the signatures that were fitted."),
    stability=(REAL, "The cosine between its fits to two independent halves of the mutations."),
    share=(REAL, "Its mean share in the tumours that it was extracted from."),
)

SIGNATURE_LINKS = Table(
    "signature_links",
    "Whether the tumours with a driver, or in a group, owe more of their mutations to a signature.",
    feature=(TEXT, "A gene, event or hotspot, or a group of `--by`."),
    kind=(TEXT, "`driver`, `hotspot` or `group`."),
    signature=_SIGNATURE,
    tested=(INT, "Fitted tumours with the feature, in the cancer types that also have tumours without it."),
    share_with=(REAL, "The signature's mean share in them."),
    share_without=(
        REAL,
        "Its mean share in the others, weighted to the same types and, for a driver, burdens.",
    ),
    p=(REAL, "One-sided p-value, within cancer types and, for a driver, given the number of substitutions."),
    q=(REAL, "False discovery rate over the tests of this kind."),
    process=_PROCESS,
)

HOTSPOT_PROCESSES = Table(
    "hotspot_processes",
    "The process that most likely made each hotspot's mutations.",
    feature=(TEXT, "The hotspot."),
    gene=(TEXT, "Gene symbol."),
    process=(TEXT, "The process that is expected to have made most of its substitutions."),
    probability=(REAL, "The probability that it made one of them, on average."),
    signature=(TEXT, "The likeliest of that process's signatures."),
    substitutions=(INT, "The hotspot's substitutions in tumours that were fitted."),
    with_context=(
        INT,
        "Those with a known context. The others' is inferred from their tumours, which is less sure.",
    ),
)
