"""From a reviewer's sheet to `Trials`: a grid, a plan that is proposed and then applied, and measurements."""

from pseudoipd.reading.front import read
from pseudoipd.reading.headers.fields import COLUMN_FIELDS
from pseudoipd.reading.meaning import Meaning
from pseudoipd.reading.plan import Plan
from pseudoipd.reading.sheet import Sheet
from pseudoipd.trials.template import write_template

__all__ = ["COLUMN_FIELDS", "Meaning", "Plan", "Sheet", "read", "write_template"]
