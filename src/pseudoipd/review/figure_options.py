"""How an analysis's figures are to look. None of these options changes a result."""

from collections.abc import Mapping
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from pseudoipd.settings import Options

TrialOrder = Literal["sheet", "name", "year", "effect", "weight", "column"]
ForestColumn = Literal["n", "baseline", "outcome", "effect", "weight", "route"]

FIGURE_LABELS: Mapping[str, Mapping[str, str]] = {
    "order": {
        "sheet": "As in the sheet",
        "name": "Name",
        "year": "Year",
        "effect": "Effect",
        "weight": "Weight",
        "column": "A column of the sheet",
    },
    "columns": {
        "n": "People",
        "baseline": "Baseline mean (SD)",
        "outcome": "Follow-up mean (SD), or events",
        "effect": "Effect and its interval",
        "weight": "Weight",
        "route": "Route, where routes differ",
    },
}
JOURNAL_WIDTHS_MM: Mapping[str, float] = {"One column": 85, "A column and a half": 130, "Two columns": 180}


class FigureOptions(Options):
    """Each field's title and description are shown to users. The last three apply to every figure."""

    order: TrialOrder = Field(
        default="sheet",
        title="Order of trials",
        description="Earliest, lowest or heaviest first, in each subgroup.",
    )
    order_column: str | None = Field(
        default=None, title="Column to order by", description="Used when the order is a column of the sheet."
    )
    reverse: bool = Field(default=False, title="Reverse the order", description="Put the last trial first.")
    columns: tuple[ForestColumn, ...] = Field(
        default=get_args(ForestColumn), title="Columns", description="The numbers to print beside each trial."
    )
    sheet_columns: tuple[str, ...] = Field(
        default=(),
        title="Columns from the sheet",
        description="Others to print, such as the dose or the country.",
    )
    limits: tuple[float, float] | None = Field(
        default=None,
        title="Axis limits",
        description="The ends of the axis, as printed on it. Unset: fit the trials.",
    )
    decimals: int | None = Field(
        default=None,
        title="Decimals",
        description="For the effects. Unset: as many as the data support.",
        ge=0,
        le=6,
    )
    marks: bool = Field(
        default=True, title="Marks", description="Mark values that were imputed or converted."
    )
    prediction: bool = Field(
        default=True,
        title="Prediction interval",
        description="Show where a new trial's effect is expected to lie.",
    )
    statistics: bool = Field(default=True, title="Statistics", description="Print τ², I², Q and the tests.")
    bias: bool = Field(
        default=True, title="Risk of bias", description="Show each trial's ratings, if it has any."
    )
    subgroup_order: tuple[str, ...] = Field(
        default=(),
        title="Order of subgroups",
        description="Those to put first. The rest keep their natural order.",
    )
    treatment_name: str | None = Field(
        default=None, title="Name of the treatment", description="Unset: as the sheet names it."
    )
    control_name: str | None = Field(
        default=None, title="Name of the control", description="Unset: as the sheet names it."
    )

    width_mm: float | None = Field(
        default=None,
        title="Printed width (mm)",
        description="Most journals ask for about 85, 130 or 180. Unset: fill the screen or the page.",
        ge=60,
        le=300,
    )
    dpi: int = Field(
        default=300, title="Resolution (dpi)", description="For PNG and TIFF files.", ge=72, le=1200
    )
    grey: bool = Field(default=False, title="Grey", description="Draw without colour.")

    @model_validator(mode="after")
    def _limits_ascend(self) -> Self:
        if self.limits and self.limits[0] >= self.limits[1]:
            raise ValueError("the lower axis limit must be less than the upper")
        return self
