"""How an analysis gets into a notebook's kernel.

It travels as base64 in the first cell. No label or title can become code that way, and an executed
notebook carries its own data, so it can be run again anywhere.
"""

import base64
import json
import zlib

# Set in the environment of a kernel whose output is being exported.
EXPORTING = "PSEUDOIPD_EXPORTING"

VEGA_LITE = "application/vnd.vegalite.v6+json"


def first_cell(analysis_json: str, title: str | None) -> str:
    """The source of the cell that defines `analysis` and `show`."""
    parcel = base64.b64encode(zlib.compress(json.dumps([analysis_json, title]).encode())).decode()
    return (
        "# The reported data, edits and settings of this report, compressed.\n"
        "from pseudoipd.reporting import show\n\n"
        f'analysis = show.receive("{parcel}")'
    )


def unpack(parcel: str) -> tuple[str, str | None]:
    """The saved analysis and the title that `first_cell` was given."""
    analysis_json, title = json.loads(zlib.decompress(base64.b64decode(parcel)))
    return analysis_json, title
