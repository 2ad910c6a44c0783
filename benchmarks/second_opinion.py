"""Runs the exported R script for every kind of headline, and counts the numbers that agree with R's.

It needs Rscript, with metafor, nlme and lme4, on the PATH or in the variable RSCRIPT.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import pseudoipd as ipd
from pseudoipd.settings import choices

CONTINUOUS = [
    {},
    {"variance": "arm"},
    {"variance": "group", "method": "ML"},
    {"random_treatment": False, "variance": "common"},
    {"study": "random", "covariance": "diagonal"},
    {"effect": "ancova"},
    {"effect": "change", "tau2_method": "PM", "test": "knha"},
    {"effect": "followup", "tau2_method": "SJ", "test": "adhoc", "level": 0.9},
    {"effect": "baseline", "tau2_method": "FE", "test": "z"},
    {"measure": "SMD", "standardiser": "baseline"},
    {"measure": "SMD", "preset": "revman5"},
    {"measure": "ROM", "effect": "followup"},
    {"measure": "ROM"},
    {"measure": "GMR"},
    {"preset": "cochrane"},
    {"bayes": True},
    {"bayes": True, "tau_scale": 2, "effect_prior_sd": 10},
]
COUNTS = [
    *({"binary_model": model} for model in choices("binary_model")),
    *(
        {"measure": measure, "preset": preset}
        for measure in ("OR", "RR", "RD")
        for preset in ("revman5", "metafor")
    ),
    *({"measure": measure, "preset": "revman5", "tau2_method": "FE"} for measure in ("OR", "RR", "RD")),
    {"bayes": True},
]
CASES = {"sleep_apnea": CONTINUOUS, "calcium_weight": CONTINUOUS, "bcg": COUNTS, "nielweise2007": COUNTS}


def main() -> None:
    for example, variants in CASES.items():
        review = ipd.Review.of(ipd.example(example))
        review = review.without_analysis(*review.recipes)
        for settings in variants:
            review = review.with_analysis(" ".join(map(str, settings.values())) or "default", **settings)
        with tempfile.TemporaryDirectory() as folder:
            script = ipd.report(review, Path(folder, "second_opinion.R"))
            print(f"\n{example}", flush=True)
            subprocess.run([os.environ.get("RSCRIPT", "Rscript"), script], check=True)


if __name__ == "__main__":
    main()
