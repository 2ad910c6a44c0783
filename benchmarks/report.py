"""Reports as whole commands, from a new process to the file, beside R in the same run.

A review of 20 outcomes of 20 trials gets a forest, a funnel and a leave-one-out plot for each outcome. The
targets are a third of the time that R's meta needs to draw those, and 4 times metafor's for bare ones. A PDF of
1,000 trials may take 4 times as long as one of ten, and 0.8 GB.

R is Rscript on the PATH, or the variable RSCRIPT. The run needs a system with `wait4`, such as Linux.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from harness import generated, show

OUTCOMES, TRIALS = 20, 20
READ = """
arms <- read.csv(commandArgs(TRUE)[1])
pdf(commandArgs(TRUE)[2], width = 12, height = 8)
for (own in split(arms, arms$outcome)) {
  t <- own[own$arm == "treatment", ]; c <- own[own$arm == "control", ]
"""
META = f"""suppressMessages(library(meta)){READ}
  fit <- metacont(t$n, t$mean_followup, t$sd_followup, c$n, c$mean_followup, c$sd_followup, studlab = t$study)
  forest(fit); funnel(fit); forest(metainf(fit, pooled = "random"))
}}"""
METAFOR = f"""suppressMessages(library(metafor)){READ}
  fit <- rma(measure = "MD", n1i = t$n, m1i = t$mean_followup, sd1i = t$sd_followup,
             n2i = c$n, m2i = c$mean_followup, sd2i = c$sd_followup, slab = t$study)
  without <- leave1out(fit)
  forest(fit); funnel(fit); forest(without$estimate, sei = without$se, slab = t$study)
}}"""


def measured(*command: object) -> dict[str, float]:
    """The memory is that of the command's largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return {
        "wall (s)": time.perf_counter() - start,
        "CPU (s)": usage.ru_utime + usage.ru_stime,
        "memory (GB)": usage.ru_maxrss / 2**20,
    }


def ours(sheet: Path, suffix: str) -> dict[str, float]:
    return measured(sys.executable, "-m", "pseudoipd", "report", sheet, "-o", sheet.with_suffix(suffix))


def in_r(code: str, sheet: Path) -> dict[str, float]:
    script = sheet.with_name("peer.R")
    script.write_text(code)
    return measured(os.environ.get("RSCRIPT", "Rscript"), script, sheet, sheet.with_name("peer.pdf"))


def main() -> None:
    seed = time.time_ns() % 10**6
    with tempfile.TemporaryDirectory() as folder:
        sheet = Path(folder, "review.csv")
        outcomes = [
            generated(TRIALS, seed + one).assign(outcome=f"Scale {chr(65 + one)}") for one in range(OUTCOMES)
        ]
        pd.concat(outcomes).to_csv(sheet, index=False)
        runs = {suffix: ours(sheet, suffix) for suffix in (".docx", ".pdf", ".html")}
        runs |= {"meta": in_r(META, sheet), "metafor": in_r(METAFOR, sheet)}
        meta, metafor = (runs[peer]["wall (s)"] for peer in ("meta", "metafor"))
        show(
            {
                "review": name,
                **run,
                "meta over this": meta / run["wall (s)"],
                "over metafor": run["wall (s)"] / metafor,
            }
            for name, run in runs.items()
        )
        sizes = {}
        for k in (10, 1000):
            generated(k, seed).to_csv(sheet := Path(folder, f"{k}.csv"), index=False)
            sizes[k] = ours(sheet, ".pdf")
        show(
            {"trials": k, **run, "over ten": run["wall (s)"] / sizes[10]["wall (s)"]}
            for k, run in sizes.items()
        )


if __name__ == "__main__":
    main()
