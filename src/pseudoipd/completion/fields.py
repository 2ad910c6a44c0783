"""The columns of a table of trials, which has one row per arm."""

VISITS = ("baseline", "followup", "change")
VISIT_WORDS = {"baseline": "baseline", "followup": "follow-up", "change": "change"}
VISIT_TITLES = {visit: words.capitalize() for visit, words in VISIT_WORDS.items()}
CONTRASTS = ("ancova", "change", "followup")
CONTRAST_KINDS = (*CONTRASTS, "smd")
# The helper field that holds the number of people behind each visit's summaries.
SIZE_AT = {"baseline": "_n_baseline", "followup": "n", "change": "n"}

# `role` is "treatment" or "control". A trial may have several arms of either role.
LABEL_FIELDS = ("study", "arm", "role")

# What pseudo IPD and the change score need. `n` is the number analysed at follow-up.
SUMMARY_FIELDS = (
    "n", "mean_baseline", "sd_baseline", "mean_followup", "sd_followup", "r", "mean_change", "sd_change",
)  # fmt: skip

# Other ways to report one arm's spread. `ci_level` is a fraction; t and p are the paired test's.
SPREAD_FIELDS = (
    *(f"{statistic}_{visit}" for statistic in ("se", "var", "ci_low", "ci_high") for visit in VISITS),
    "ci_level",
    "t_change",
    "p_change",
)

# `iqr` and `range` are widths.
QUANTILE_FIELDS = tuple(
    f"{statistic}_{visit}"
    for visit in VISITS
    for statistic in ("min", "q1", "median", "q3", "max", "iqr", "range")
)

# A geometric mean, SD and CV (in percent). The "change" is the ratio of follow-up to baseline.
GEOMETRIC_FIELDS = tuple(f"{statistic}_{visit}" for visit in VISITS for statistic in ("gmean", "gsd", "gcv"))

# A treated arm minus its control, kept on the treated arm's row. `diff_smd` is a ready-made SMD.
CONTRAST_FIELDS = (
    *(
        f"{statistic}diff_{kind}"
        for kind in CONTRASTS
        for statistic in ("", "se_", "var_", "ci_low_", "ci_high_", "t_", "p_")
    ),
    *(f"{statistic}diff_smd" for statistic in ("", "se_", "var_", "ci_low_", "ci_high_")),
)

# `clusters` counts the arm's randomised units; `r_paired` is between a cross-over trial's two periods.
DESIGN_FIELDS = ("n_baseline", "clusters", "cluster_size", "icc", "r_paired")

NUMBER_FIELDS = (
    *SUMMARY_FIELDS, *SPREAD_FIELDS, "events", *QUANTILE_FIELDS, *GEOMETRIC_FIELDS, *CONTRAST_FIELDS,
    *DESIGN_FIELDS,
)  # fmt: skip

# `design` is "parallel", "cluster", "crossover" or the sheet's own word; `direction` is "lower" or
# "higher", whichever is better; `scale` names the instrument.
TEXT_FIELDS = ("design", "scale", "direction", "outcome", "time", "unit")

# Any other column is a possible moderator.
FIELDS = (*LABEL_FIELDS, *NUMBER_FIELDS, *TEXT_FIELDS)
