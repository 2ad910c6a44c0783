"""Spellings of headers and of arms. A new case costs one line."""

# A line of a sheet is not to be broken.
# ruff: noqa: E501

import pytest
from sheets import FIVE, THREE, assert_review, cells, long_rows, quietly, table, wide_rows

from pseudoipd.completion.fields import CONTRAST_FIELDS, NUMBER_FIELDS
from pseudoipd.reading import COLUMN_FIELDS, read
from pseudoipd.reading.headers.fields import meaning_of
from pseudoipd.reading.headers.parsing import alone as parse

LONG = "{study},{arm},{n},{mean_baseline},{sd_baseline},{mean_followup},{sd_followup}"


@pytest.mark.parametrize(
    "header",
    [
        "study,arm,n,mean_baseline,sd_baseline,mean_followup,sd_followup",
        "Study,group,NCFB,MeanBaseline,sdBaseline,MeanPostBaseline,sdPostBaseline",
        "Study,group,NCFB,MeanBaseline,sdBaseline,MeanFU,sdFU",
        "Author (year),Group,Sample size,Pre M,Pre SD,Post M,Post SD",
        "Article,Condition,N analysed,mean (pre),sd (pre),mean (post),sd (post)",
        "Trial,Treatment,No. of patients,Baseline mean,Baseline S.D.,Final mean,Final S.D.",
        "STUDY,ARM,N,PREMEAN,PRESD,POSTMEAN,POSTSD",
        "studlab,treat,n,mean.bl,sd.bl,mean.end,sd.end",
        "Study ID,Study arm,Participants,Baseline,SD,Endpoint,SD",
        "Reference,Intervention,n,Pre-intervention mean,Pre-intervention SD,Post-intervention mean,Post-intervention SD",
        "Study,Group,n,Mean before treatment,SD before treatment,Mean after treatment,SD after treatment",
        "Study,Group,n,T0 mean,T0 SD,T1 mean,T1 SD",
        "Study,Group,n,M_T1,SD_T1,M_T2,SD_T2",
        "Study,Group,n,mean0,sd0,mean1,sd1",
        "Study,Group,n,Week 0 mean,Week 0 SD,Week 12 mean,Week 12 SD",
        "Study,Group,n,mean_base,sd_base,mean_6m,sd_6m",
        "Study,Group,n,HbA1c baseline (%),HbA1c baseline SD,HbA1c follow-up (%),HbA1c follow-up SD",
        "Study,Group,n,Baseline SBP mean (mmHg),Baseline SBP SD,Final SBP mean (mmHg),Final SBP SD",
        "Study,Group,n,BMI_pre_mean,BMI_pre_sd,BMI_post_mean,BMI_post_sd",
        "Study,Group,n,VO2max pre,VO2max pre SD,VO2max post,VO2max post SD",
        "Study,Group,n,PHQ-9 mean pre,PHQ-9 SD pre,PHQ-9 mean post,PHQ-9 SD post",
        "Study,Group,n,Baseline mean,Baseline standard deviation,Mean,Standard deviation",
        "Study,Group,n,pretest_m,pretest_s,posttest_m,posttest_s",
        "Study,Group,Total,Baseline score,Baseline SD,Follow-up score,Follow-up SD",
        "Study,Group,n (ITT),Pre mean (s),Pre SD (s),Post mean (s),Post SD (s)",
        "Study,Group,n,Baseline weight mean (kg),SD,Final weight mean (kg),SD",
        "Study,Group,n,Mean (min) pre,SD pre,Mean (min) post,SD post",
        "Estudio,Grupo,n,Media antes,Desviación estándar antes,Media después,Desviación estándar después",
        "RCT,Regimen,n,pre_avg,pre_stdev,post_avg,post_stdev",
    ],
)
def test_one_row_per_arm(header):
    assert_review(read(f"{header}\n{long_rows(LONG)}"))


@pytest.mark.parametrize(
    ("treated", "control"),
    [
        ("1", "0"), ("IG", "CG"), ("T", "C"), ("I", "C"), ("Exp", "Con"), ("yes", "no"), ("TRUE", "FALSE"),
        ("Metformin", "Placebo"), ("CBT", "TAU"), ("CBT", "Treatment as usual"), ("Yoga", "Wait-list"),
        ("HIIT", "Non-exercise control"), ("tDCS", "Sham tDCS"), ("Exercise + usual care", "Usual care"),
        ("Training + creatine", "Training + placebo"), ("Motor control exercise", "Control"),
        ("Tight control", "Usual care"), ("Treatment (stimulus control)", "Control (leaflet)"),
        ("Intervention", "Stretching"), ("Drain", "No drain"), ("Vitamin C", "Control group"),
        ("Weight control programme", "No intervention"), ("Mindfulness", "Active control"),
    ],
)  # fmt: skip
def test_arm_labels(treated, control):
    trials = read(f"study,group,n,m_pre,sd_pre,m_post,sd_post\n{long_rows(LONG, treated, control)}")
    assert_review(trials)
    assert table(trials, "arm")[:2] == [[treated], [control]]


def test_a_column_headed_control_marks_the_control():
    assert_review(read(f"study,control,n,m_pre,sd_pre,m_post,sd_post\n{long_rows(LONG, '0', '1')}"))


@pytest.mark.parametrize(
    ("header", "treated", "control"),
    [
        ("{}_n,{}_Mean_pre,{}_SD_pre,{}_Mean_post,{}_SD_post", "IG", "CG"),
        ("n_{},mean_pre_{},mean_pre_sd_{},mean_{},mean_sd_{}", "exp", "nexp"),
        ("n_{},baseline_m_{},baseline_sd_{},mean_{},sd_{}", "arm1", "arm2"),
        ("n{},pre_mean{},pre_sd{},post_mean{},post_sd{}", "1", "2"),
        ("n_{},mean_pre_{},sd_pre_{},mean_post_{},sd_post_{}", "1", "0"),
        ("n{},Mean_Pre_{},SD_Pre_{},Mean_Post_{},SD_Post_{}", "T", "C"),
        ("n_{},m_pre{},sd_pre{},m_post{},sd_post{}", "t", "c"),
        ("{}_n,{}_pre_m,{}_pre_sd,{}_post_m,{}_post_sd", "RT", "CON"),
        ("N{},Mean{}PRE,SD{}PRE,Mean{}POST,SD{}POST", "Experimental", "Control"),
        ("{} N,{} baseline,{} baseline SD,{} final,{} final SD", "Vitamin D", "Placebo"),
        ("n_{},pre_{}_mean,pre_{}_sd,post_{}_mean,post_{}_sd", "intervention", "control"),
        ("{} n,{} pre-treatment mean,{} pre-treatment SD,{} post-treatment mean,{} post-treatment SD", "Yoga", "Control"),
        ("{} n,{} pre-intervention mean,SD,{} post-intervention mean,SD", "Intervention", "Comparator"),
        ("N ({}),Baseline mean ({}),Baseline SD ({}),12-week mean ({}),12-week SD ({})", "active", "sham"),
        ("{}.n,{}.sbp.bl.mean,{}.sbp.bl.sd,{}.sbp.fu.mean,{}.sbp.fu.sd", "trt", "ctrl"),
        ("Group {} n,Group {} M pre,Group {} SD pre,Group {} M post,Group {} SD post", "1", "2"),
        ("n_{},T0_M_{},T0_SD_{},T1_M_{},T1_SD_{}", "EG", "CG"),
        ("{}N,{}PreMean,{}PreSD,{}PostMean,{}PostSD", "Int", "Cont"),
        ("{}n,{}premean,{}presd,{}postmean,{}postsd", "exp", "con"),
        ("n,{} baseline mean,SD,{} endpoint mean,SD", "Treatment", "Control"),
    ],
)  # fmt: skip
def test_arms_across(header, treated, control):
    headers = ",".join(header.replace("{}", arm) for arm in (treated, control))
    assert_review(read(f"Study,{headers}\n" + wide_rows(f"{{study}},{cells('t', FIVE)},{cells('c', FIVE)}")))


@pytest.mark.parametrize(
    "header",
    [
        "slab,n1i,m1i,sd1i,n2i,m2i,sd2i",
        "studlab,n.e,mean.e,sd.e,n.c,mean.c,sd.c",
        "Author,Ne,Me,Se,Nc,Mc,Sc",
        "Author,Nt,Mt,St,Nc,Mc,Sc",
        "Author,Ne,Me,SDe,Nc,Mc,SDc",
        "study,ni,mi,sdi,nc,mc,sdc",
        "study,n1,x1,s1,n2,x2,s2",
        "Study,Experimental N,Experimental mean,Experimental SD,Control N,Control mean,Control SD",
        "Study or Subgroup,Total 1,Mean 1,SD 1,Total 2,Mean 2,SD 2",
        "Study,n,mean,sd,n_control,mean_control,sd_control",
        "study,Case_N,PW_mean_case,PW_sd_case,Control_N,PW_mean_control,PW_sd_control",
        "Study,n.treat,fin.cognitive.mean.treat,fin.cognitive.sd.treat,n.cont,fin.cognitive.mean.cont,fin.cognitive.sd.cont",
        "Study,N Tx,Tx,SD,N Placebo,Placebo,SD",
        "Study,Sample_Size1,Mean1,SD1,Sample_Size2,Mean2,SD2",
        "Study,grp1n,grp1m,grp1sd,grp2n,grp2m,grp2sd",
    ],
)
def test_arms_across_without_baseline(header):
    assert_review(
        read(f"{header}\n" + wide_rows(f"{{study}},{cells('t', THREE)},{cells('c', THREE)}")), THREE
    )


@pytest.mark.parametrize(
    "extra",
    [
        "Mean age", "age_mean", "Age (years)", "% female", "n female", "Baseline BMI", "Duration (weeks)",
        "Follow-up (months)", "Total N", "Sample source", "Number of sessions", "Dose (mg)", "Dropouts (n)",
        "Study number", "No.", "Weight", "Year", "Max score", "Sex", "Men", "Sets", "p value", "d",
        "Effect size", "Intervention length", "Control dropouts", "Risk of bias", "Mean disease duration",
        "baseline_lbm_kg", "Number of sites", "PEDro score", "Quality score", "Median age", "Time", "D1", "Rest",
    ],
)  # fmt: skip
@pytest.mark.parametrize("wide", [False, True])
def test_other_columns_change_nothing(extra, wide):
    if wide:
        headers = ",".join(f"{field}_{arm}" for arm in "ec" for field in FIVE)
        sheet = f"Study,{extra},{headers}\n" + wide_rows(
            f"{{study}},50,{cells('t', FIVE)},{cells('c', FIVE)}"
        )
    else:
        sheet = f"Study,Group,N,Pre mean,Pre SD,Post mean,Post SD,{extra}\n{long_rows(LONG + ',50')}"
    trials = read(sheet)
    assert_review(trials)
    assert trials.to_frame().filter(regex="^(se|p|min|max|median|events)(_|$)").isna().all(axis=None)


@pytest.mark.parametrize(
    ("header", "statistics", "visit"),
    [
        ("r_pre_post_exp", ("r",), ""),
        ("Pre-post correlation", ("r",), ""),
        ("Change from baseline, mean (SD)", ("mean", "sd"), "change"),
        ("Δ mean", ("mean",), "change"),
        ("Baseline median [Q1, Q3]", ("median", "iqr"), "baseline"),
        ("median (min-max) post", ("median", "range"), "followup"),
        ("iqr_low_e", ("q1",), ""),
        ("Upper 95% CI of change", ("ci_high",), "change"),
        ("change_t_value", ("t",), "change"),
        ("25th percentile at baseline", ("q1",), "baseline"),
        ("Number of events", ("events",), ""),
        ("n/N", ("events", "n"), ""),
        ("MeanPostBaseline", ("mean",), "followup"),
        ("Post mean, adjusted for baseline", ("mean",), "followup"),
        ("24-h SBP baseline mean", ("mean",), "baseline"),
        ("SEM final", ("se",), "followup"),
    ],
)
def test_statistic_and_visit(header, statistics, visit):
    assert (parse(header).statistics[: len(statistics)], parse(header).visit) == (statistics, visit)


@pytest.mark.parametrize("field", [f for f in NUMBER_FIELDS if f not in (*FIVE, "events") and "smd" not in f])
def test_every_field_reads_as_itself(field):
    value = 0.5 if field.startswith(("r", "p_", "icc", "ci_level")) else 3
    given = [value, "" if field in CONTRAST_FIELDS else value]
    sheet = (
        f"study,arm,role,n,mean_followup,sd_followup,{field}\n"
        f"A,a,treatment,20,5,2,{given[0]}\nA,b,control,20,6,2,{given[1]}"
    )
    assert table(quietly(sheet), field)[0] == [value]


def test_every_offered_field_is_understood():
    assert all(meaning_of(field, "header").words for field in COLUMN_FIELDS)
