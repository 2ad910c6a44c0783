"""A blank workbook for reviewers who start from nothing."""

from os import PathLike
from pathlib import Path

from pseudoipd.errors import DataError
from pseudoipd.files import replacing

_COLUMNS = {
    "study": "The trial's name, such as Lee 2020, on each of its rows.",
    "arm": "The arm's own name. Give each arm one row; a trial may have more than two.",
    "role": "treatment or control.",
    "n": "The number of people analysed at follow-up.",
    "mean_baseline": "The mean before treatment.",
    "sd_baseline": "Its standard deviation. If the paper gives a standard error, use se_baseline.",
    "mean_followup": "The mean after treatment.",
    "sd_followup": "Its standard deviation. If the paper gives a standard error, use se_followup.",
    "r": "The correlation between baseline and follow-up, only if it is reported.",
    "mean_change": "The mean of follow-up minus baseline, in the outcome's unit, not as a percentage.",
    "sd_change": "The standard deviation of the change, only if it is reported.",
    "se_baseline": "The standard error of the baseline mean.",
    "se_followup": "The standard error of the follow-up mean.",
    "se_change": "The standard error of the mean change.",
    "ci_low_change": "The lower end of the change's 95% confidence interval.",
    "ci_high_change": "The upper end of that interval.",
    "p_change": "The exact p value of this arm's paired test. A bound such as <0.05 gives nothing.",
    "median_baseline": "If there is no mean: the median before treatment.",
    "q1_baseline": "Its lower quartile.",
    "q3_baseline": "Its upper quartile.",
    "median_followup": "If there is no mean: the median after treatment.",
    "q1_followup": "Its lower quartile.",
    "q3_followup": "Its upper quartile.",
    "diff_ancova": "On the treated arm's row: the published baseline-adjusted difference from control.",
    "se_diff_ancova": "The standard error of that difference.",
    "events": "For a yes-or-no outcome only: how many of the n had the event.",
    "scale": "The instrument, if trials use different ones.",
    "direction": "Which is better on that instrument: lower or higher.",
    "design": "parallel, cluster or crossover.",
    "cluster_size": "For a cluster trial: the mean number of people in a cluster.",
    "icc": "For a cluster trial: the intracluster correlation.",
}
_LISTS = {
    "role": ["treatment", "control"],
    "direction": ["lower", "higher"],
    "design": ["parallel", "cluster", "crossover"],
}
_ADVICE = (
    "Fill in the Trials sheet, one row for each arm. Type only what the paper reports and leave the rest empty:",
    "what can be worked out will be, and what must be assumed will be marked as such.",
    "Delete the columns that you do not need. Add any others, such as dose or risk of bias, to use as moderators.",
)
_ROWS = 2000


def write_template(path: str | PathLike[str]) -> Path:
    """Write a blank .xlsx workbook with a comment on each header."""
    import xlsxwriter

    if Path(path).suffix.lower() != ".xlsx":
        raise DataError(f"The template is a workbook, so {Path(path).name} should end in .xlsx.")
    with replacing(path) as scratch, xlsxwriter.Workbook(scratch) as book:
        trials, guide = book.add_worksheet("Trials"), book.add_worksheet("Guide")
        bold = book.add_format({"bold": True, "bg_color": "#E8EEF4", "bottom": 1})
        guide.write_column(0, 0, _ADVICE)
        for place, (field, comment) in enumerate(_COLUMNS.items()):
            trials.write_string(0, place, field, bold)
            trials.write_comment(0, place, comment, {"x_scale": 1.8})
            trials.set_column(place, place, 20 if place < 2 else max(11, len(field) + 2))
            if field in _LISTS:
                trials.data_validation(1, place, _ROWS, place, {"validate": "list", "source": _LISTS[field]})
            guide.write_row(len(_ADVICE) + 1 + place, 0, [field, comment])
        trials.freeze_panes(1, 2)
        guide.set_column(0, 0, 18)
    return Path(path)
