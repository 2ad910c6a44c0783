"""SDs for arms that report too few: from the same visit, in the same trial and then in others."""

import numpy as np

from pseudoipd.arrays import Index, Mask
from pseudoipd.completion.cells import BORROWED, ESTIMATED, Cells
from pseudoipd.completion.checks import doubted
from pseudoipd.completion.scales import scale_codes, spans_tenfold


def lacks(cells: Cells, visit: str) -> Mask:
    """The arms that need this visit's SD. Two of the three SDs are enough: the third follows from r."""
    baseline, followup, change = (cells.known(f"sd_{of}") for of in ("baseline", "followup", "change"))
    too_few = baseline.astype(int) + followup + change < 2
    wanted = cells.known(f"mean_{visit}")
    if visit != "change":
        wanted = wanted | ((baseline | followup) & cells.known("mean_change"))
    else:
        # Beside a reported r, a change SD from elsewhere might fit no follow-up SD.
        wanted = wanted & ~followup & ~(baseline & cells.known("r"))
    return too_few & wanted & ~cells.known(f"sd_{visit}")


def borrow_sds(cells: Cells, arms: Mask, unitless: bool) -> None:
    """Fill the SDs that these arms need from those that they have, pooled with weights n - 1.

    An SD that a check doubts is not lent. Trials that name no scale lend to each other only if nothing
    suggests that their scales differ.
    """
    visits = [visit for visit in ("followup", "baseline", "change") if (arms & lacks(cells, visit)).any()]
    if not visits:
        return
    trusted = ~doubted("sd", cells, None)
    scale = scale_codes(cells.table)
    named = cells.table.trial_text("scale") != ""
    doubtful = unitless or len(set(scale[arms & named])) > 1 or spans_tenfold(cells, arms & ~named)
    for pool, among, how in (
        (cells.table.trial, arms, "borrowed from the trial's other arm at the same visit"),
        (
            scale,
            arms & (named | (not doubtful)),
            "borrowed from other trials on this scale at the same visit",
        ),
    ):
        for visit in visits:
            _borrow(cells, visit, pool, among & cells.known("n"), trusted, how)


def _borrow(cells: Cells, visit: str, pool: Index, arms: Mask, trusted: Mask, how: str) -> None:
    field = f"sd_{visit}"
    lends = arms & trusted & cells.known(field) & (cells.grade(field) <= ESTIMATED)
    df = np.bincount(pool, np.where(lends, cells["n"] - 1, 0))
    squares = np.bincount(pool, np.where(lends, (cells["n"] - 1) * cells[field] ** 2, 0))
    pooled = np.sqrt(squares / np.where(df > 0, df, np.nan))[pool]
    cells.fill(field, arms & lacks(cells, visit) & ~np.isnan(pooled), pooled, how, BORROWED)
