"""Whatever is missing, every trial is used or accounted for, and nothing reported is changed."""

import numpy as np
import pandas as pd
import pytest
from arms import crowd, described, effects
from pytest import approx

from pseudoipd.errors import DataError
from pseudoipd.models.one_stage.support import one_stage_support
from pseudoipd.trials import Trials

pytestmark = pytest.mark.filterwarnings("ignore::pseudoipd.errors.SetAsideWarning", "error::RuntimeWarning")

OPTIONS = ({}, {"r": 0.3}, {"r": 0.8, "override": True}, {"sd_ratio": 1.6}, {"measure": "SMD", "icc": 0.02})


def gappy_sheet(seed):
    rng = np.random.default_rng(seed)
    sheet = described(crowd(seed, k=8, arms=("low", "control", "high")))
    sheet = sheet[(sheet.arm != "high") | (rng.random(len(sheet)) < 0.3)]
    control = sheet[sheet.role == "control"].set_index("study").loc[sheet.study].set_axis(sheet.index)
    treated = sheet.role == "treatment"
    rare = {"n_baseline": sheet.n + 2, "p_change": 0.03, "clusters": 5, "r_paired": 0.4}
    for visit in ("followup", "change"):
        mean, sd = f"mean_{visit}", f"sd_{visit}"
        rare[f"diff_{visit}"] = (sheet[mean] - control[mean]).where(treated)
        rare[f"se_diff_{visit}"] = np.sqrt(sheet[sd] ** 2 / sheet.n + control[sd] ** 2 / control.n).where(
            treated
        )
        rare |= {f"median_{visit}": sheet[mean], f"iqr_{visit}": 1.35 * sheet[sd]}
    kept = dict.fromkeys(sheet.columns[3:], rng.uniform(0.4, 0.9)) | {"n": 0.97} | dict.fromkeys(rare, 0.2)
    kept |= {"clusters": 0.03, "r_paired": 0.03}
    sheet = sheet.assign(**rare)
    return sheet.assign(
        **{name: sheet[name].where(rng.random(len(sheet)) < share) for name, share in kept.items()}
    )


@pytest.mark.parametrize("seed", [*range(25), 423, 473, 502])
def test_random_gaps(seed):
    sheet = gappy_sheet(seed)
    options = OPTIONS[seed % len(OPTIONS)] | {"cluster_size": 6}
    trials = Trials.from_frame(sheet).complete(**options)
    trials.checks()
    everyone = sorted(set(sheet.study))
    for effect in ("best", "ancova", "change", "followup", "baseline", "interaction"):
        try:
            found = effects(trials, effect, **options)
        except DataError as error:
            assert sorted(problem.study for problem in error.problems) == everyone
        else:
            assert sorted([*found.names, *found.set_aside_reasons]) == everyone
            assert np.isfinite(found.estimate).all() and (found.variance > 0).all()

    full = trials.to_frame().reindex(columns=sheet.columns)
    reported = trials.origins().query("origin == 'reported'")
    before = pd.melt(sheet.drop(columns="role"), ["study", "arm"], var_name="field").dropna()
    if options.get("override"):
        before = before[~before.field.isin(["r", "sd_change"])]
    assert len(before.merge(reported)) == len(before)
    assert not (full.r.abs() >= 1).any()

    try:
        support = one_stage_support(trials.summaries(), trials.settings)
    except DataError:
        return
    supported = full[full.study.isin(np.array(trials.summaries().studies)[support.index])].dropna(subset="r")
    implied = supported.eval("sd_baseline ** 2 + sd_followup ** 2 - 2 * r * sd_baseline * sd_followup") ** 0.5
    # Only values that were all there before any was imputed may disagree.
    imputed = trials.origins().query("origin == 'imputed' and field != 'n'")
    touched = supported.set_index(["study", "arm"]).index.isin(imputed.set_index(["study", "arm"]).index)
    touched &= supported.sd_change.notna() & supported.median_change.isna() & supported.iqr_change.isna()
    assert implied[touched].to_numpy() == approx(supported.sd_change[touched].to_numpy())
