"""Mean and SD from reported quantiles. Arrays only: completion joins this to a table of trials."""

from pseudoipd.quantiles.checks import faults
from pseudoipd.quantiles.convert import convert_table, from_quantiles
from pseudoipd.quantiles.results import ArmConversion, FamilyFit, TableConversion

__all__ = ["ArmConversion", "FamilyFit", "TableConversion", "convert_table", "faults", "from_quantiles"]
