"""The words, tables and figures of a network."""

from pseudoipd.display.charts import CHARTS, Figure
from pseudoipd.display.network import figures, graph, methods, r_code, tables, text, trust
from pseudoipd.display.presenter import Presenter

PRESENTER = Presenter(
    headline=text.headline,
    size=text.size,
    key_numbers=text.key_numbers,
    caveats=text.caveats,
    evidence=text.evidence,
    methods=methods.methods,
    r_code=r_code.r_code,
    tables={
        "league": tables.league,
        "comparisons": tables.comparisons,
        "ranking": tables.ranking,
        "evidence": trust.evidence,
        "transitivity": trust.transitivity,
        "over_r": trust.over_r,
    },
    figures={
        "graph": Figure(
            "The network",
            "results",
            graph.graph,
            "A line joins treatments that trials compare directly, and its number counts those trials. "
            "A circle's area grows with the people given that treatment.",
        ),
        "forest": Figure(
            "Each treatment against the reference",
            "results",
            figures.forest,
            "Estimates from the whole network, each with its {interval}.",
        ),
        "split": Figure(
            "Direct against indirect evidence",
            "diagnostics",
            figures.split,
            "For each comparison that has both kinds of evidence, the two estimates and the network's, each with "
            "its {interval}.",
        ),
        "trials": Figure(
            "The trials of each comparison",
            "diagnostics",
            figures.trials,
            "Each trial's own effect and {interval}, above the estimate from the whole network. A multi-arm trial "
            "appears under every comparison that it makes.",
        ),
        "curve": Figure(
            "The results over the assumed correlation",
            "sensitivity",
            figures.correlations,
            "Each treatment against the reference, with its {interval}, as the correlation varies.",
        ),
        "traffic_lights": CHARTS["traffic_lights"],
    },
    main=("graph", "forest", "league", "evidence"),
)
