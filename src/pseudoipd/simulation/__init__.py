"""Simulation studies of the methods: on the thesis's grid, on your own scenarios, or on trials like yours."""

from pseudoipd.simulation.designs import DESIGNS, thesis_grid
from pseudoipd.simulation.likeness import like
from pseudoipd.simulation.methods import BINARY_METHODS, CONTINUOUS_METHODS
from pseudoipd.simulation.results import Simulation
from pseudoipd.simulation.runner import simulate
from pseudoipd.simulation.scenarios import BinaryScenario, ContinuousScenario

__all__ = [
    "BINARY_METHODS",
    "CONTINUOUS_METHODS",
    "DESIGNS",
    "BinaryScenario",
    "ContinuousScenario",
    "Simulation",
    "like",
    "simulate",
    "thesis_grid",
]
