"""Charts, tables and prose, shared by the explorer, the reports and the command line."""

from pathlib import Path

# A wheel has the templates inside the package. An editable install runs from the checkout, where they are not.
_PACKAGE = Path(__file__).resolve().parents[1]
TEMPLATE_FOLDER = (
    _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1] / "templates"
)
