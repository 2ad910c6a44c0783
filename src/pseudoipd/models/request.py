"""Turn a model function's keywords into settings, and check that they suit the table."""

from typing import Any

from pseudoipd.errors import DataError, SettingsError
from pseudoipd.settings import DEFAULTS, Measure, Settings
from pseudoipd.trials import Trials


def settings_for(trials: Trials, **options: Any) -> Settings:
    """The options, on top of the settings by which the table was completed."""
    if not isinstance(trials, Trials):
        raise TypeError(
            f"Expected Trials, got {type(trials).__name__}. Pass it through pseudoipd.read first."
        )
    return (trials.settings or DEFAULTS).replace(**options)


def continuous_measure(trials: Trials, settings: Settings) -> Measure:
    """The effect measure of a model for means."""
    if trials.kind == "binary":
        raise DataError(
            "These trials report event counts, not means. Use pseudoipd.binary or pseudoipd.analyse."
        )
    if settings.measure not in (None, "MD", "SMD"):
        raise SettingsError(
            f'measure="{settings.measure}" is for event counts. For means, use "MD" or "SMD".'
        )
    return settings.measure or "MD"
