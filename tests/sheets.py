"""One invented review, and ways to lay it out."""

# A line of a sheet is not to be broken.
# ruff: noqa: E501

import csv
import io
import warnings

import numpy as np
import pandas as pd
import pytest

from pseudoipd import DataError, SetAsideWarning
from pseudoipd.reading import read

FIVE = ["n", "mean_baseline", "sd_baseline", "mean_followup", "sd_followup"]
THREE = ["n", "mean_followup", "sd_followup"]
REVIEW = pd.DataFrame(
    [
        ["Abel 2019", "treatment", 24, 31.5, 6.1, 22.4, 7.3],
        ["Abel 2019", "control", 26, 30.8, 5.9, 28.1, 6.6],
        ["Muñoz 2020", "treatment", 41, 28.2, 4.4, 20.9, 5.8],
        ["Muñoz 2020", "control", 39, 28.9, 4.9, 26.5, 5.1],
        ["O'Dea 2021", "treatment", 15, 35.0, 8.2, 27.7, 9.4],
        ["O'Dea 2021", "control", 17, 33.6, 7.5, 32.3, 8.8],
    ],
    columns=["study", "role", *FIVE],
)
TREATED, CONTROLS = (REVIEW[REVIEW.role == role].to_dict("records") for role in ("treatment", "control"))


def long_rows(pattern, treated="treatment", control="control"):
    """One line an arm, from a pattern such as "{study},{arm},{n}"."""
    labels = {"treatment": treated, "control": control}
    return "\n".join(pattern.format(**arm, arm=labels[arm["role"]]) for arm in REVIEW.to_dict("records"))


def wide_rows(pattern):
    """One line a trial, from a pattern such as "{study},{t[n]},{c[n]}"."""
    return "\n".join(
        pattern.format(study=t["study"], t=t, c=c) for t, c in zip(TREATED, CONTROLS, strict=True)
    )


def cells(arm, fields, between=","):
    """The part of a wide pattern that gives these fields of arm "t" or "c"."""
    return between.join(f"{{{arm}[{field}]}}" for field in fields)


def as_text(rows, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows(rows)
    return text.getvalue()


def quietly(source, **keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SetAsideWarning)
        return read(source, **keywords)


def assert_review(trials, fields=FIVE):
    """The table is the review's, and holds no other summary."""
    frame = trials.to_frame().sort_values(["study", "role"], ascending=[True, False])
    assert frame[["study", "role"]].to_numpy().tolist() == REVIEW[["study", "role"]].to_numpy().tolist()
    np.testing.assert_allclose(frame[fields].to_numpy(float), REVIEW[fields].to_numpy(float))
    assert frame[[field for field in [*FIVE, "mean_change"] if field not in fields]].isna().all(axis=None)
    assert trials.set_aside.empty


def table(trials, *fields):
    """Chosen columns as lists, with None for a gap."""
    frame = trials.to_frame().reindex(columns=fields).astype(object)
    return frame.where(frame.notna(), None).to_numpy().tolist()


def question(source, **keywords):
    """The error that reading raises."""
    with pytest.raises(DataError) as raised:
        quietly(source, **keywords)
    return raised.value


BOTH = f"{{study}},{cells('t', FIVE)},{cells('c', FIVE)}"
COCHRANE = ["mean_followup", "sd_followup", "n"]
PAIR = "{{{0}[mean_{1}]}} ({{{0}[sd_{1}]}})"
PAIRS = ",".join(
    f"{{{arm}[n]}},{PAIR.format(arm, 'baseline')},{PAIR.format(arm, 'followup')}" for arm in "tc"
)
BY_VISIT = (
    "{study},{arm},%s,{n},{mean_baseline},{sd_baseline}\n{study},{arm},%s,{n},{mean_followup},{sd_followup}"
)

LAYOUTS = {
    "three header rows": ",Intervention,,,,,Control,,,,\n,,Baseline,,Follow-up,,,Baseline,,Follow-up,\n"
    "Study,n,Mean,SD,Mean,SD,n,Mean,SD,Mean,SD\n" + wide_rows(BOTH),
    "labels merged downwards": "Study,Exercise group,,,,,Usual care,,,,\n,N,Pre,,Post,,N,Pre,,Post,\n"
    ",,M,SD,M,SD,,M,SD,M,SD\n" + wide_rows(BOTH),
    "banner repeated in each cell": "Study" + ",Treatment" * 5 + ",Placebo" * 5 + "\n"
    "Study" + ",n,pre mean,pre SD,post mean,post SD" * 2 + "\n" + wide_rows(BOTH),
    "banner typed in the middle": ",,,Treatment,,,,,Control,,\n"
    "Study" + ",n,pre mean,pre SD,post mean,post SD" * 2 + "\n" + wide_rows(BOTH),
    "visits above arms": ",Sample size,,Baseline,,,,Post,,,\n,,,Intervention,,Control,,Intervention,,Control,\n"
    "Study,Intervention,Control,Mean,SD,Mean,SD,Mean,SD,Mean,SD\n"
    + wide_rows("{study},{t[n]},{c[n]}," + ",".join(cells(a, FIVE[i : i + 2]) for i in (1, 3) for a in "tc")),
    "titles and notes": "Table 2. Change in pain after treatment, by arm\nExtracted by:,AB\n\n"
    "Study,Group,n,Pre mean,Pre SD,Post mean,Post SD\n"
    + long_rows("{study},{arm},{n},{mean_baseline},{sd_baseline},{mean_followup},{sd_followup}\n,,,,,,")
    + "\nTotal,,162,,,,\n\nSD = standard deviation\n* Read from a figure, by two reviewers\nNote:,checked in 2024",
    "name on the first row only": "Author,Year,Group,n,Baseline,,Follow-up,\n,,,,Mean,SD,Mean,SD\n"
    + wide_rows(f"{{study}},,Diet,{cells('t', FIVE)}\n,,Control,{cells('c', FIVE)}"),
    "name on a row of its own": "Study,Group,n,m_pre,sd_pre,m_post,sd_post\n"
    + wide_rows(f"{{study}},,,,,,\n,Diet,{cells('t', FIVE)}\n,Control,{cells('c', FIVE)}"),
    "arms indented under the name": "Study / group,n,m_pre,sd_pre,m_post,sd_post\n"
    + wide_rows(f"{{study}},,,,,\n  Diet,{cells('t', FIVE)}\n  Control,{cells('c', FIVE)}"),
    "pairs in a cell": ",Intervention,,,Control,,\n"
    "Study" + ",n,Baseline mean (SD),Post mean (SD)" * 2 + "\n" + wide_rows(f"{{study}},{PAIRS}"),
    "pairs that a note explains": ",Intervention,,,Control,,\nStudy,n,Pre,Post,n,Pre,Post\n"
    + wide_rows(f"{{study}},{PAIRS}") + "\nValues are mean (SD).",
    "plus or minus": "Study,Group,n,Pre (mean ± SD),Post (mean ± SD)\n"
    + long_rows("{study},{arm},n = {n},{mean_baseline} ± {sd_baseline},{mean_followup}+/-{sd_followup}*"),
    "statistic in the banner": ",,,Mean ± SD,\nStudy,Group,n,Before,After\n"
    + long_rows("{study},{arm},{n},{mean_baseline}±{sd_baseline},{mean_followup}±{sd_followup}"),
    "n in the arm's label": "Study,Group,Pre mean,Pre SD,Post mean,Post SD\n"
    + long_rows("{study},{arm} (n = {n}),{mean_baseline},{sd_baseline},{mean_followup},{sd_followup}"),
    "visits down": "study,arm,time,n,mean,sd\n" + long_rows(BY_VISIT % ("pre", "post")),
    "visits down, unknown header": "study,arm,when,n,mean,sd\n" + long_rows(BY_VISIT % ("Baseline", "Endpoint")),
    "weeks down": "study,arm,week,n,mean,sd\n" + long_rows(BY_VISIT % (0, 12)),
    "baseline and a time": "study,arm,Timepoint,n,mean,sd\n" + long_rows(BY_VISIT % ("Baseline", "6 months")),
    "waves down": "study,arm,visit,n,mean,sd\n" + long_rows(BY_VISIT % ("T0", "T1")),
    "visits in the arm's label": "study,group,n,mean,sd\n" + long_rows(BY_VISIT.replace(",%s", " %s") % ("pre", "post")),
    "labels only where they change": "Study,Group,Time,n,Mean,SD\n"
    + wide_rows(
        "{study},Drug,Baseline,{t[n]},{t[mean_baseline]},{t[sd_baseline]}\n,,Week 8,,{t[mean_followup]},{t[sd_followup]}\n"
        ",Placebo,Baseline,{c[n]},{c[mean_baseline]},{c[sd_baseline]}\n,,Week 8,,{c[mean_followup]},{c[sd_followup]}"
    ),
    "arms across and visits down": "study,value_type,mean_e,sd_e,n_e,mean_c,sd_c,n_c\n"
    + wide_rows(
        "{study},Baseline," + ",".join(cells(a, [*FIVE[1:3], "n"]) for a in "tc")
        + "\n{study},Endpoint," + ",".join(cells(a, COCHRANE) for a in "tc")
    ),
    "one value a row": "study,arm,visit,statistic,value\n"
    + long_rows("\n".join(f"{{study}},{{arm}},{v},{s},{{{s}_{v}}}" for v in ("baseline", "followup") for s in ("mean", "sd"))
                + "\n{study},{arm},followup,n,{n}"),
    "arms named beside their numbers": "Study,Intervention,n,Pre mean,Pre SD,Post mean,Post SD,Comparator,n,Pre mean,Pre SD,Post mean,Post SD\n"
    + wide_rows(f"{{study}},Yoga,{cells('t', FIVE)},Walking,{cells('c', FIVE)}"),
    "control is arm 1": "study,treat1,treat2,n1,pre_m1,pre_sd1,m1,sd1,n2,pre_m2,pre_sd2,m2,sd2\n"
    + wide_rows(f"{{study}},Placebo,Drug,{cells('c', FIVE)},{cells('t', FIVE)}"),
    "age has its own SD": "Study,Group,n,Age,SD,Baseline,SD,Final,SD\n"
    + long_rows("{study},{arm},{n},61.5,9.9,{mean_baseline},{sd_baseline},{mean_followup},{sd_followup}"),
    "age under a banner": ",,,Age,,Pre,,Post,\nStudy,Group,n,Mean,SD,Mean,SD,Mean,SD\n"
    + long_rows("{study},{arm},{n},61.5,9.9,{mean_baseline},{sd_baseline},{mean_followup},{sd_followup}"),
    "a row of units": "Study,Group,n,Pre mean,Pre SD,Post mean,Post SD\n,,,(kg),(kg),(kg),(kg)\n"
    + long_rows("{study},{arm},{n},{mean_baseline},{sd_baseline},{mean_followup},{sd_followup}"),
    "a total under each trial": "Study,Group,n,Pre mean,Pre SD,Post mean,Post SD\n"
    + wide_rows(f"{{study}},Drug,{cells('t', FIVE)}\n,Placebo,{cells('c', FIVE)}\n,Total,50,31,6,25,7"),
    "both sizes in one cell": "Study,Sample size (T/C),Sex (M/F)," + ",".join(f"{f} {arm}" for arm in "TC" for f in FIVE[1:]) + "\n"
    + wide_rows(f"{{study}},{{t[n]}}/{{c[n]}},12/30,{cells('t', FIVE[1:])},{cells('c', FIVE[1:])}"),
    "arm in the study's name": "Study,n,m_pre,sd_pre,m_post,sd_post\n"
    + long_rows("{study} ({arm}),{n},{mean_baseline},{sd_baseline},{mean_followup},{sd_followup}", "yoga"),
    "waves from T1": "study,arm,visit,n,mean,sd\n" + long_rows(BY_VISIT % ("T1", "T2")),
    "trials across": REVIEW.rename(columns={"role": "arm"}).T.to_csv(header=False),
    "a markdown table": "| Study | Group | n | Pre mean | Pre SD | Post mean | Post SD |\n" + "|---" * 7 + "|\n"
    + long_rows("| {study} | {arm} | {n} | {mean_baseline} | {sd_baseline} | {mean_followup} | {sd_followup} |"),
}  # fmt: skip
