"""The words, tables and figures of a multilevel analysis."""

from pseudoipd.display import prose
from pseudoipd.display.charts import CHARTS, Figure
from pseudoipd.display.multilevel import figures, tables, text
from pseudoipd.display.presenter import Presenter

PRESENTER = Presenter(
    headline=text.headline,
    size=text.size,
    key_numbers=lambda analysis: prose.key_numbers(analysis) | text.variances(analysis),
    caveats=text.caveats,
    methods=text.methods,
    r_code=text.r_code,
    tables={
        "heterogeneity": tables.heterogeneity,
        "regression": tables.regression,
        "windows": tables.windows,
        "effects": tables.effects,
        "assumptions": tables.assumptions,
    },
    figures={
        "forest": Figure(
            "Forest plot",
            "results",
            figures.forest,
            "Every effect with its {level} confidence interval, by trial. A trial's weight is that of its effects "
            "together. The diamond spans the pooled interval.",
        ),
        "regression": Figure(
            "The effect over time, or over a moderator",
            "results",
            figures.paths,
            "The fitted effect with its pointwise {interval}, over each trial's own effects.",
        ),
        "curve": Figure(
            "The result over the assumed correlations",
            "sensitivity",
            figures.correlations,
            "The pooled effect and its {interval} as each correlation varies, with the other as analysed.",
        ),
        **{key: CHARTS[key] for key in ("leave_one_out", "traffic_lights", "bias_summary")},
        "funnel": Figure(
            "Contour-enhanced funnel plot",
            "diagnostics",
            CHARTS["funnel"].describe,
            "Each trial's effects are combined into one point. The test uses every effect.",
        ),
    },
    main=("forest", "heterogeneity", "regression", "windows"),
)
