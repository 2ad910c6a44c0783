"""The saved-analysis format: plain JSON, so that loading runs no code."""

import json

from pseudoipd import __version__
from pseudoipd.errors import DataError
from pseudoipd.settings import Settings
from pseudoipd.trials import Trials

FORMAT = "pseudoipd-analysis"
FORMAT_VERSION = 1


def encode(trials: Trials, settings: Settings) -> str:
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"pseudoipd {__version__}",
        "settings": settings.model_dump(mode="json"),
        "trials": trials.to_dict(),
    }
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False)


def decode(text: str | bytes) -> tuple[Trials, Settings]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"This is not a saved analysis: it is not valid JSON ({error}).") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError("This JSON file is not a saved pseudoipd analysis.")
    version = document.get("format_version")
    if version != FORMAT_VERSION:
        raise DataError(
            f"This analysis has format version {version}, but pseudoipd {__version__} reads only version "
            f"{FORMAT_VERSION}. If it was saved by a newer pseudoipd, upgrade to open it."
        )
    try:
        return Trials.from_dict(document["trials"]), Settings(**document["settings"])
    except DataError:
        raise
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise DataError(f"This saved analysis is damaged ({type(error).__name__}: {error}).") from None


def canonical(trials: Trials) -> str:
    """The reported table as text that does not depend on the file it came from."""
    table = trials.reported.to_frame().dropna(axis="columns", how="all")
    return (
        table.sort_index(axis="columns")
        .sort_values(["study", "arm"])
        .to_csv(index=False, lineterminator="\n", float_format="%.12g")
    )
