"""data/network_answers.csv is from nlme, on the people behind simulated trials:

lme(y ~ 0 + study + study:b + treatment, random = ~ 1 | arm_of_study, weights = varIdent(form = ~ 1 | study))
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pseudoipd as ipd
from pseudoipd.models.contrasts.network import network

DATA = Path(__file__).parent / "data"
approx = pytest.approx


def sheet(name="network_k20"):
    return pd.read_csv(DATA / f"{name}.csv")


@pytest.mark.parametrize(("name", "rows"), list(sheet("network_answers").groupby("dataset")))
def test_reference(name, rows):
    fit = network(sheet(name), reference="Placebo", df="normal")
    both = rows.merge(fit.comparisons, on=["treatment", "versus"], suffixes=("_r", ""))
    assert len(both) == len(rows)
    assert ((both.estimate - both.estimate_r).abs() < 0.002 * both.se_model).all()
    assert both.se.tolist() == approx(both.se_model.tolist(), rel=0.002)
    assert fit.tau2 == approx(rows.tau2.iloc[0], rel=0.01, abs=0.002)


@pytest.mark.parametrize("df", ["capped-kr", "kenward-roger", "studies", "normal"])
@pytest.mark.parametrize("dropped", [[], ["mean_baseline", "sd_baseline", "r"]])
def test_two_treatments_are_one_stage(df, dropped):
    arms = sheet().groupby("study").head(2).drop(columns=dropped).head(14)
    trials = ipd.Trials.from_frame(arms.assign(arm=["control", "treatment"] * 7))
    fit, theirs = network(trials, df=df), ipd.one_stage(trials, df=df)
    (row,) = fit.comparisons.itertuples()
    assert (row.ci_low, row.ci_high, fit.tau2) == approx((*theirs.ci, theirs.tau2), rel=1e-5)
    assert (row.prediction_low, row.prediction_high) == approx(theirs.prediction, rel=1e-5)


@pytest.mark.parametrize("options", [{}, {"measure": "SMD"}, {"effect": "change"}, {"effect": "ancova"}])
def test_the_arm_that_anchors_a_trial_does_not_matter(options):
    arms = sheet()
    roles = [
        np.where(arms.duplicated("study", keep=end), "treatment", "control") for end in ("first", "last")
    ]
    one, other = (network(arms.assign(role=role), reference="Drug C", **options) for role in roles)
    pd.testing.assert_frame_equal(one.comparisons, other.comparisons, rtol=1e-5)
    assert one.inconsistency.q == approx(other.inconsistency.q, rel=1e-5)


def test_a_three_arm_trial_alone_is_its_peoples_regression():
    rng, arm = np.random.default_rng(1), np.repeat([0, 1, 2], [9, 14, 11])
    baseline = rng.normal(size=34) + arm / 2
    people = pd.DataFrame({"b": baseline, "f": baseline / 2 + arm + rng.normal(size=34)})
    rows = [
        ("T", "ABC"[i], len(p), p.b.mean(), p.b.std(), p.f.mean(), p.f.std(), p.b.corr(p.f))
        for i, p in people.groupby(arm)
    ]
    found = network(pd.DataFrame(rows, columns=sheet().columns), reference="A").comparisons.head(2)
    x = np.column_stack([arm == 1, arm == 2, np.ones(34), baseline])
    estimate, (squares,), *_ = np.linalg.lstsq(x, people.f)
    assert found.estimate.tolist() == approx(estimate[:2])
    assert found.se.tolist() == approx(np.sqrt(squares / 30 * np.linalg.inv(x.T @ x).diagonal()[:2]))


def test_arms_gathered_into_one_treatment_are_combined():
    arms = sheet()
    gathered = {name: "Any" for name in arms.arm if name != "Placebo"}
    arms = arms[arms.study.isin(arms.study[arms.arm == "Placebo"])]
    theirs = ipd.one_stage(
        ipd.Trials.from_frame(arms.assign(role=np.where(arms.arm == "Placebo", "control", "treatment")))
    )
    (row,) = network(arms, treatments=gathered, reference="Placebo").comparisons.itertuples()
    assert (row.ci_low, row.ci_high) == approx(theirs.ci, rel=1e-5)


def test_a_trial_with_only_changes_takes_the_network_to_two_stages():
    arms = sheet().eval("mean_change = mean_followup - mean_baseline").assign(sd_change=8.0)
    changes = arms.study == arms.study.value_counts().idxmax()
    arms.loc[changes, "mean_baseline":"r"] = np.nan
    arms.loc[~changes, ["mean_change", "sd_change"]] = np.nan
    fit = network(arms)
    own = fit.studies.query("route == 'change'")
    assert (fit.name, fit.k) == ("Two-stage network", 20)
    assert (own.se**2).sum() == approx((changes.sum() - 1) * (64 / arms.n[changes]).sum())


def test_batches_equal_single_fits():
    arms = sheet().assign(r=lambda arms: arms.r.where(arms.study > "T10"))
    fit = network(arms, reference="Placebo", direction="lower")
    trials = fit.model.trials
    swept, single = fit.sweep([0.1, 0.9]).query("r == 0.9"), network(trials, reference="Placebo", r=0.9)
    assert swept.ci_low.tolist() == approx(single.comparisons.ci_low.tolist(), rel=1e-5)
    complete = network(sheet(), reference="Placebo")
    without = complete.leave_one_out().query("study == 'T08'")
    single = network(complete.model.trials, reference="Placebo", exclude="T08")
    assert without.ci_low.tolist() == approx(single.comparisons.ci_low.tolist(), rel=1e-5)


def test_a_disconnected_network_is_refused_with_its_parts():
    arms = sheet().groupby("study").head(2).head(8).assign(arm=list("ABBCDEAC"))
    with pytest.raises(ipd.DataError) as caught:
        network(arms)
    assert caught.value.note.facts["parts"] == [["A", "B", "C"], ["D", "E"]]
    star = network(arms.assign(arm=list("ABABABAC")))
    assert star.inconsistency is None
    assert star.leave_one_out().groupby("study").estimate.count().tolist() == [3, 3, 3, 0]


def test_ranks_need_a_direction():
    with pytest.raises(ipd.DataError) as caught:
        _ = network(sheet()).ranking
    assert caught.value.choices == {"direction": ["lower", "higher"]}


def test_what_each_comparisons_trials_are_like():
    arms = sheet().groupby("study").head(2).head(6).assign(arm=list("ABABAC"), age=np.repeat([40, 60, 70], 2))
    found = network(arms.assign(site=list("xxyyxx")), reference="A").transitivity.query("treatment == 'B'")
    assert found.query("moderator == 'age'")[["trials", "mean", "low", "high"]].values.tolist() == [
        [2, 50, 40, 60]
    ]
    assert found.query("moderator == 'site'").trials.tolist() == [1, 1]
    means = [np.average(arms.mean_baseline[i : i + 2], weights=arms.n[i : i + 2]) for i in (0, 2)]
    assert found["mean"].iloc[0] == approx(np.mean(means))


def test_a_three_arm_smd_has_one_standardiser():
    n, mean, sd = np.array([[20, 30, 25], [10, 7, 12], [4, 5, 6]])
    arms = pd.DataFrame({"study": "T", "arm": list("ABC"), "n": n, "mean_followup": mean, "sd_followup": sd})
    found = network(arms, measure="SMD", reference="A").comparisons
    g = np.array([-3, 2, 5]) / np.sqrt((n - 1) @ sd**2 / 72) * (1 - 3 / (4 * 72 - 1))
    assert found.estimate.tolist() == approx(g, rel=1e-5)
    assert (found.se**2).tolist() == approx(1 / n[[0, 0, 1]] + 1 / n[[1, 2, 2]] + g**2 / 150, rel=1e-5)


def test_published_differences_share_their_control():
    arms = pd.DataFrame(
        {"study": "T", "arm": list("ABC"), "role": ["control", "treatment", "treatment"], "n": 30}
    )
    arms = arms.assign(diff_ancova=[None, -2, -5], se_diff_ancova=[None, 1.5, 1.5])
    found = network(arms).comparisons
    assert (found.estimate.tolist(), found.se.tolist()) == (approx([-2, -5, -3]), approx([1.5] * 3))


def _with_gaps(arms):
    """Some trials lack r, and in the first trials of three arms one arm lacks its baseline."""
    arms = arms.assign(r=arms.r.where(arms.study > "T08"))
    third = arms.index[arms.groupby("study").cumcount() == 2][:2]
    arms.loc[third, ["mean_baseline", "sd_baseline", "r"]] = np.nan
    return arms


def _as_counts(arms):
    events = np.random.default_rng(3).binomial(arms.n, 0.06)
    return arms[["study", "arm", "n"]].assign(events=events)


def _as_medians(arms):
    is_median = arms.study.isin(arms.study[arms.groupby("study").cumcount() == 2])
    middle, spread = arms.mean_followup.where(is_median), arms.sd_followup
    return arms[["study", "arm", "n"]].assign(
        mean_followup=arms.mean_followup.mask(is_median),
        sd_followup=spread.mask(is_median),
        median_followup=middle,
        q1_followup=middle - 0.6 * spread,
        q3_followup=middle + 0.75 * spread,
    )


def _clustered(arms):
    return arms.assign(design="cluster", cluster_size=5, icc=0.05)


@pytest.mark.parametrize(
    ("changed", "options"),
    [
        (lambda arms: arms.assign(r=arms.r.where(arms.study > "T08")), {}),
        (_with_gaps, {}),
        (_with_gaps, {"measure": "SMD"}),
        (_with_gaps, {"measure": "ROM"}),
        (lambda arms: arms, {"measure": "GMR"}),
        (_as_medians, {}),
        (_clustered, {}),
        (_as_counts, {"drop_double_zeros": True}),
        (lambda arms: _clustered(_as_counts(arms)), {"measure": "RR"}),
    ],
)
def test_neither_roles_nor_names_nor_the_order_of_rows_move_a_result(changed, options):
    arms = changed(sheet())
    other = arms.sample(frac=1, random_state=2)
    names = {"Placebo": "Z0", "Drug A": "Z1", "Drug B": "C", "Drug C": "B", "Drug D": "A"}
    other = other.assign(
        arm=other.arm.replace(names), role=np.where(other.duplicated("study"), "treatment", "control")
    )
    one = network(arms, reference="Drug A", **options).against_reference
    two = network(other, reference="Z1", **options).against_reference
    for name, fit in one.items():
        assert two[names.get(name, name)].ci == approx(fit.ci, rel=1e-5), name


@pytest.mark.parametrize(
    ("changed", "options"),
    [
        (lambda arms: arms, {"measure": "ROM", "effect": "followup"}),
        (lambda arms: arms, {"measure": "GMR", "effect": "followup"}),
        (_as_medians, {}),
        (_clustered, {"effect": "change"}),
        (lambda arms: _clustered(_as_counts(arms)).assign(events=[5, 9, 7]), {}),
    ],
)
def test_every_two_arms_of_a_trial_give_what_they_would_alone(changed, options):
    arms = sheet()
    arms = changed(arms[arms.groupby("study").arm.transform("size") == 3].head(3))
    for row in network(arms, df="normal", **options).comparisons.itertuples():
        pair = arms.set_index("arm").loc[[row.versus, row.treatment]].reset_index()
        (alone,) = network(pair, reference=row.versus, df="normal", **options).comparisons.itertuples()
        assert (row.estimate, row.se) == approx((alone.estimate, alone.se), rel=1e-6)


def test_two_treatments_borrow_r_as_one_stage_does_and_weigh_trials_as_two_stages_do():
    arms = sheet().groupby("study").head(2).assign(arm=["control", "treatment"] * 20)
    trials = ipd.Trials.from_frame(arms.assign(r=arms.r.where(arms.study > "T08")))
    assert network(trials).against_reference["treatment"].ci == approx(ipd.one_stage(trials).ci, rel=1e-5)
    ours = network(trials, effect="followup").against_reference["treatment"]
    theirs = ipd.two_stage(trials, effect="followup")
    assert ours.studies.weight.tolist() == approx(theirs.studies.weight.tolist(), rel=1e-4)


def test_evidence_of_one_kind_has_the_networks_own_interval():
    star = network(sheet().groupby("study").head(2).head(10).assign(arm=list("ABABABACAC")))
    ends = star.evidence.direct_low.fillna(star.evidence.indirect_low)
    assert ends.tolist() == approx(star.comparisons.ci_low.tolist())


def test_an_r_for_controls_needs_a_control_in_common():
    with pytest.raises(ipd.DataError) as caught:
        network(sheet().drop(columns="r"), r={"treatment": 0.4, "control": 0.8})
    assert caught.value.note.code == "r_by_role"


def test_a_trial_of_one_treatment_is_set_aside_and_capitals_do_not_split_one():
    arms = sheet("network_k8")
    fit = network(
        arms.assign(arm=arms.arm.mask(arms.index == 2, "placebo")), treatments={"Drug A": "Placebo"}
    )
    assert [name.lower() for name in fit.treatments].count("placebo") == 1
    assert fit.set_aside_reasons["T01"] == "its arms are all Placebo"
