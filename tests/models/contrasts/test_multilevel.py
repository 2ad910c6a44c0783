"""data/multilevel_answers.csv is from metafor's vcalc and rma.mv, and clubSandwich's coef_test, on simulated trials."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

import pseudoipd as ipd
from pseudoipd.errors import SettingsError
from pseudoipd.models.contrasts.multilevel import multilevel
from pseudoipd.models.curves import basis_for

DATA = Path(__file__).parent / "data"
approx = pytest.approx


def sheet(name="multilevel_k15"):
    return pd.read_csv(DATA / f"{name}.csv")


def split(frame):
    return [ipd.Trials.from_frame(cell) for _, cell in frame.groupby(["outcome", "time"])]


@cache
def tables(name="multilevel_k15"):
    return split(sheet(name))


def code_of(call, *arguments, **options):
    with pytest.raises(ipd.DataError) as caught:
        call(*arguments, **options)
    return caught.value.note.code


@pytest.mark.parametrize("row", list(pd.read_csv(DATA / "multilevel_answers.csv").fillna("").itertuples()))
def test_reference(row):
    options = {"rho": row.rho, "moderators": [row.moderator] if row.moderator else []}
    model, robust = (multilevel(tables(row.dataset), test=test, **options) for test in ("z", "cr2"))
    term = robust.coefficients.iloc[-1]
    assert len(model.effects) == row.effects
    assert term.estimate == approx(row.estimate, abs=0.002 * row.se_model)
    assert model.coefficients.se.iloc[-1] == approx(row.se_model, rel=0.002)
    assert (term.se, term.df) == approx((row.se_robust, row.df_robust), rel=0.002)
    assert (model.tau2, model.omega2) == approx((row.tau2, row.omega2), rel=0.01, abs=0.002)


@pytest.mark.parametrize(
    "options", [{}, {"measure": "SMD"}, {"measure": "ROM"}, {"r": 0.8, "override": True}]
)
def test_one_effect_per_trial_is_two_stage(options):
    trials = ipd.example("calcium_weight")
    ours, theirs = multilevel(trials, test="capped-kr", **options), ipd.two_stage(trials, "best", **options)
    for name in ("estimate", "tau2", "ci", "prediction", "i2"):
        assert getattr(ours, name) == approx(getattr(theirs, name), rel=1e-5, abs=1e-8)
    assert ours.omega2 == 0
    assert ours.studies.weight.tolist() == approx(theirs.studies.weight.tolist(), rel=1e-5)


def test_counts_with_one_effect_per_trial():
    arms = {"study": np.repeat(list("ABCDE"), 2), "arm": ["control", "treatment"] * 5, "n": 60}
    trials = ipd.Trials.from_frame(pd.DataFrame(arms).assign(events=[20, 5, 12, 14, 3, 0, 30, 11, 9, 15]))
    ours, theirs = multilevel(trials, measure="RR"), ipd.binary(trials, model="two_stage", measure="RR")
    assert (ours.estimate, ours.tau2) == approx((theirs.estimate, theirs.tau2), rel=1e-5)


def test_the_default_is_the_wider_interval():
    for name in ("multilevel_k6", "multilevel_k12_alike"):
        widths = [np.ptp(multilevel(tables(name), test=test).ci) for test in ("cr2", "capped-kr")]
        assert np.ptp(multilevel(tables(name)).ci) == approx(max(widths))


def test_weights_give_the_estimate():
    fit = multilevel(tables(), moderators="age")
    for parts in (fit.effects, fit.studies):
        assert parts.weight @ parts.estimate / 100 == approx(fit.estimate)
    assert fit.effects.groupby("study", sort=False).weight.sum().tolist() == approx(
        fit.studies.weight.tolist()
    )
    assert fit.i2_between / fit.i2_within == approx(fit.tau2 / fit.omega2)


def test_a_reversed_scale_is_turned_round():
    frame = sheet()
    reverse = frame.outcome == "Stiffness"
    frame.loc[reverse, ["mean_baseline", "mean_followup"]] *= -1
    marked = split(frame.assign(direction=np.where(reverse, "higher", "lower")))
    expected = multilevel(tables()).ci
    assert multilevel(marked, direction="lower").ci == approx(expected)
    named = multilevel(split(frame), direction={"Pain": "lower", "Stiffness": "higher"})
    assert named.ci == approx(expected if named.model.direction == "lower" else -np.flip(expected))
    assert code_of(multilevel, split(frame), direction={"Pain": "lower"}) == "direction_needed"


def test_different_scales_need_a_measure():
    frame = sheet()
    frame.loc[frame.outcome == "Pain", frame.filter(regex="^mean|^sd").columns] *= 3
    scaled = split(frame.assign(scale=frame.outcome))
    assert code_of(multilevel, scaled) == "mixed_scales"
    assert multilevel(scaled, measure="SMD").ci == approx(multilevel(tables(), measure="SMD").ci)


def test_batches_equal_single_fits():
    frame = sheet()
    cells = split(frame.assign(r=frame.r.where(frame.study > "T08")))
    fit = multilevel(cells, moderators="age")
    singles = [multilevel(cells, moderators="age", r=r, rho=rho) for r, rho in ((0.1, 0.8), (0.9, 0))]
    swept = fit.sweep(r=[0.1, 0.9], rho=[0.8, 0])
    assert swept.ci_low.tolist() == approx([single.ci[0] for single in singles], rel=1e-5)
    for row in multilevel(tables()).leave_one_out().head(3).itertuples():
        single = multilevel(tables(), exclude=row.study)
        assert (row.ci_low, row.ci_high, row.omega2) == approx((*single.ci, single.omega2), rel=1e-5)


def test_windows_of_one_visit_are_categories():
    frame = sheet()
    windows = multilevel(tables(), curves={"time": "window"}).curve()
    named = multilevel(split(frame.assign(visit=frame.time.map("v{:02}".format))), moderators="visit")
    assert windows.x.tolist() == ["up to 6", "over 6 to 12", "over 12"]
    assert windows.ci_low.tolist() == approx(named.curve("visit").ci_low.tolist())
    spline = multilevel(tables(), curves={"time": "spline"}).curve(at=[6, 12, 26])
    assert spline.ci_high.tolist() == approx(windows.ci_high.tolist())


def test_times_are_put_in_one_unit():
    frame = sheet()
    labelled = split(frame.assign(time=frame.time.map({6: "42 days", 12: "12 weeks", 26: "week 26"})))
    slopes = (multilevel(cells, moderators="time").coefficients.estimate[1] for cells in (labelled, tables()))
    assert next(slopes) == approx(next(slopes))


def test_the_spline_is_the_natural_cubic():
    knots, x = [1, 4, 9, 20], np.linspace(1, 20, 30)
    natural = CubicSpline(knots, [3, -1, 2, 5], bc_type="natural")(x)
    design = np.column_stack([np.ones(30), basis_for("dose", x, "spline", knots).columns(x)])
    assert design.shape[1] == 4
    assert design @ np.linalg.lstsq(design, natural)[0] == approx(natural)


def test_too_few_df_are_said():
    few, enough = (multilevel(tables(name), moderators="age") for name in ("multilevel_k6", "multilevel_k15"))
    assert not few.coefficients.reliable[1] and enough.coefficients.reliable[1]
    assert [any(getattr(note, "code", "") == "few_df" for note in fit.notes) for fit in (few, enough)] == [
        True,
        False,
    ]


def test_refusals():
    frame = sheet()
    assert code_of(multilevel, split(frame[frame.study == "T02"])) == "too_few_trials"
    assert code_of(multilevel, tables(), moderators="height") == "unknown_moderator"
    assert code_of(multilevel, tables(), tau2_method="DL") == "not_offered"
    assert (
        code_of(multilevel, tables(), curves={"time": "window"}, knots={"time": [7, 8]})
        == "unusable_moderator"
    )
    doubled = split(frame.assign(months=12 * frame.age))
    assert code_of(multilevel, doubled, moderators=["age", "months"]) == "collinear_moderators"
    with pytest.raises(SettingsError):
        multilevel(tables(), exclude="T99")
