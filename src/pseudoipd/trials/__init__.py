"""The table of trials, and the bundled examples."""

from pseudoipd.trials.examples import EXAMPLES, example
from pseudoipd.trials.findings import findings_in
from pseudoipd.trials.record import Edit, Trials

__all__ = ["EXAMPLES", "Edit", "Trials", "example", "findings_in"]
