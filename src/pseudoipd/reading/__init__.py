"""From a reviewer's sheet to `Trials`: bytes, a grid, the meaning of each header, records, arms."""

from pseudoipd.reading.columns import COLUMN_FIELDS
from pseudoipd.reading.front import Survey, read, survey
from pseudoipd.reading.template import write_template

__all__ = ["COLUMN_FIELDS", "Survey", "read", "survey", "write_template"]
