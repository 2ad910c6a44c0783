"""The colours and dashes that figures name."""

from functools import cache

# Each tone on a light and on a dark page. The hues follow Okabe and Ito's, for colour-blind readers.
TONES = {
    "ink": ("#1b1f24", "#e8eaed"),
    "muted": ("#59626d", "#aab2bd"),
    "grid": ("#dfe3e8", "#3c424a"),
    "wash": ("#f3f5f8", "#24282e"),
    "paper": ("#ffffff", "#111111"),
    "accent": ("#0b5394", "#7cb8f2"),
    "blue": ("#0072b2", "#56b4e9"),
    "red": ("#c85200", "#f58a4b"),
    "green": ("#00875f", "#35c79a"),
    "purple": ("#a8508a", "#e0a0c6"),
    "amber": ("#b07a00", "#f0c04a"),
    # Traffic lights carry a black sign on either page, and differ in lightness.
    "sign": ("#000000", "#000000"),
    "go": ("#62c99c", "#62c99c"),
    "wait": ("#fbe774", "#fbe774"),
    "stop": ("#e8603f", "#e8603f"),
    "unknown": ("#a9cbf0", "#a9cbf0"),
}
DASHES = {"solid": (), "dashed": (5, 3), "dotted": (1.5, 2.5), "dash-dot": (7, 2.5, 1.5, 2.5)}
_LUMA = (0.299, 0.587, 0.114)  # ITU-R BT.601, as Pillow has it


@cache
def palette(dark: bool = False, grey: bool = False) -> dict[str, str]:
    """Each tone's colour, as #rrggbb."""
    return {tone: _greyed(pair[dark]) if grey else pair[dark] for tone, pair in TONES.items()}


def _greyed(colour: str) -> str:
    level = sum(share * part for share, part in zip(_LUMA, bytes.fromhex(colour[1:]), strict=True))
    return "#" + f"{round(level):02x}" * 3
