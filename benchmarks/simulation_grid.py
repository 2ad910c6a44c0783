"""Time the thesis's whole grid, with every method, and print how each behaved.

python benchmarks/simulation_grid.py             all of it: 1,000 replicates, on every core
python benchmarks/simulation_grid.py --every 13  one batch of every 13th scenario on one core, and a projection
"""

import argparse
import time

import pseudoipd as ipd
from pseudoipd.simulation import thesis_grid

REPLICATES, SAMPLED = 1000, 250

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--every", type=int, help="sample the grid")
    parser.add_argument(
        "--checkpoint", help="a folder to resume from; a resumed run's time is not the grid's"
    )
    parser.add_argument("--output", help="write every measure to this CSV")
    options = parser.parse_args()

    grid, wall, cpu = thesis_grid(), time.perf_counter(), time.process_time()
    if options.every:
        found = ipd.simulate(grid[:: options.every], replicates=SAMPLED, jobs=1)
        whole = (time.process_time() - cpu) * len(grid) / len(found.scenarios) * REPLICATES / SAMPLED
        timing = f"Projected for all {len(grid)} scenarios: {whole / 60:.1f} CPU-minutes."
    else:
        found = ipd.simulate(grid, replicates=REPLICATES, jobs=-1, checkpoint=options.checkpoint)
        timing = f"{len(grid)} scenarios took {(time.perf_counter() - wall) / 60:.1f} minutes."

    default = found.performance.query("method == 'random_aghq' and target == 'effect'")
    finite = (default["replicates"] - default["no_estimate"]).sum()
    print(found, timing, sep="\n")
    print(
        f"The default model failed in {default['failed'].sum():,} of {finite:,} reviews with a finite estimate."
    )
    if options.output:
        found.performance.to_csv(options.output, index=False)
