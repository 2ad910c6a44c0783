"""Arms across the columns: which side of a trial each header is about."""

from collections import Counter, defaultdict

from pseudoipd.reading.account import Account
from pseudoipd.reading.arm_names import control_strength
from pseudoipd.reading.columns import Column, by_meaning
from pseudoipd.reading.headers import Meaning
from pseudoipd.reading.request import ask
from pseudoipd.reading.vocabulary import DESCRIPTORS

Name = tuple[str, tuple[str, ...]]  # a side that the vocabulary knows, and any other words
NUMBERED_ROLES = {"group 1": "treatment", "group 2": "control"}


def side_of(meaning: Meaning) -> str:
    """Such as "treatment", "control 2" or "group 1"."""
    if meaning.number and (not meaning.arm or "unsure arm" in meaning.marks):
        return f"group {meaning.number}"
    return f"{meaning.arm} {meaning.number}".strip()


def find_sides(measures: list[Column], has_arm_column: bool, account: Account) -> list[Column]:
    """Put each column's side in `arm`, which stays empty if the arms run down the rows."""
    measures = _doubted(_without_contrasts_arms(measures))
    if has_arm_column:
        measures = _numbered_visits(measures, account)
    has_control = any(m.meaning.arm == "control" for m in measures)
    measures = [
        m.changed(
            arm=side_of(m.meaning) if has_control or not m.meaning.number else f"group {m.meaning.number}",
            number="",
        )
        for m in measures
    ]
    if has_control and any(m.meaning.arm == "treatment" for m in measures):
        measures = [m.changed(arm=NUMBERED_ROLES.get(m.meaning.arm, m.meaning.arm)) for m in measures]
    if not has_arm_column or has_control:
        measures = _named_sides(_repeated_sets(measures))
    sides = {m.meaning.arm for m in measures if m.is_location and m.values} - {""}
    if len(sides) < 2 and not (has_arm_column and any(m.is_location for m in measures)):
        sides = {m.meaning.arm for m in measures if m.meaning.statistics == ("n",)} - {""}
    if len(sides) >= 2:
        return measures
    # With one side only, "treatment" or a digit is just one more word of the header.
    is_needed = not any(m.is_location and not m.meaning.arm for m in measures)
    return [
        m.changed(arm="") for m in measures if not m.meaning.arm or (is_needed and m.meaning.arm != "control")
    ]


def _without_contrasts_arms(measures: list[Column]) -> list[Column]:
    """A "mean difference" that each arm has is its change. Any other belongs to neither arm."""
    differences = [m for m in measures if m.meaning.effect == "difference"]
    own = [m for m in differences if m.meaning.arm and not {"versus", "both arms"} & m.meaning.marks]
    own = own if len({m.meaning.arm for m in own}) > 1 else []
    settled = []
    for measure in measures:
        meaning = measure.meaning
        is_vague = meaning.effect and {"unsure arm", "both arms"} & meaning.marks
        if measure in own:
            measure = measure.changed(effect="", visit="change", statistics=meaning.statistics or ("mean",))
        elif is_vague or "versus" in meaning.marks or (measure in differences and meaning.arm):
            measure = measure.changed(arm="", number="")
        settled.append(measure)
    changed = {m.meaning.arm for m in own} - {
        m.meaning.arm for m in settled if m.is_location and not m.meaning.visit
    }
    return [
        m.changed(visit="change") if m.meaning.arm in changed and not m.meaning.visit and m.has_spread else m
        for m in settled
    ]


def check_numbering(measures: list[Column], columns: list[Column], legend: dict[str, str]) -> None:
    """Arm 1 is usually treated, but not surely so if the sheet names the control first."""
    names = [c.meaning for c in columns if c.is_free_text and c.meaning.arm and c.meaning.is_known]
    order = [m.arm for m in names if not (m.number or m.rest or m.marks or m.visit or m.statistics)]
    numbered = [measure for measure in measures if measure.meaning.arm]
    roles = ["control", "treatment"]
    is_control_first = order == roles or control_strength(legend.get("1", "")) > 1
    if is_control_first and {m.meaning.arm for m in numbered} == set(NUMBERED_ROLES):
        options = [
            {m.header: f"{m.statistic_words} {pair[m.meaning.arm == 'group 2']}" for m in numbered}
            for pair in (roles, roles[::-1])
        ]
        ask("The sheet names the control first. Is it arm 1 or arm 2?", columns=options)


def _doubted(measures: list[Column]) -> list[Column]:
    """One letter, or the "treatment" of "pre-treatment", marks an arm only if the other arm is marked too."""
    statistics = defaultdict(set)
    for measure in measures:
        statistics[measure.meaning.arm].add(measure.meaning.statistics)
    others = statistics["treatment"] | statistics[""]
    is_wording = any("both arms" in measure.meaning.marks for measure in measures)
    kept = []
    for measure in measures:
        meaning = measure.meaning
        is_treated = meaning.arm == "treatment"
        is_mirrored = meaning.statistics in (statistics["control"] if is_treated else others)
        if "unsure arm" not in meaning.marks or (is_mirrored and not (is_wording and is_treated)):
            kept.append(measure)
        elif measure.fixed or (is_treated and (meaning.visit or meaning.number or measure.text[-1] in "iI")):
            kept.append(measure.changed(arm=""))
    return kept


def _numbered_visits(measures: list[Column], account: Account) -> list[Column]:
    """Where a column names the arms, the digits of "mean0" and "mean1" number visits."""
    measures = [m.changed(number="") if m.fixed and not m.meaning.arm else m for m in measures]
    numbered = [m for m in measures if m.meaning.number and not m.meaning.arm and not m.meaning.visit]
    numbers = sorted({m.meaning.number for m in numbered if m.is_location})
    if len(numbers) > 1 and numbers[0] != "0":
        options = [
            {
                m.header: f"{' '.join(m.meaning.statistics)}_{order[m.meaning.number != numbers[0]]}"
                for m in numbered
            }
            for order in (("baseline", "followup"), ("followup", "baseline"))
        ]
        ask(
            f"Each row is one arm, so {numbers[0]} and {numbers[1]} are visits. Which is baseline?",
            columns=options,
        )
    if len(numbers) > 1:
        account.notes.append("Headers numbered 0 are taken for baseline.")
    visits = []
    for measure in measures:
        meaning = measure.meaning
        if len(numbers) > 1 and measure in numbered:
            visit = ("baseline", "") if meaning.number == "0" else ("followup", f"visit {meaning.number}")
            measure = measure.changed(visit=visit[0], time=visit[1], number="")
        elif meaning.number and meaning.visit == "followup" and not meaning.arm:
            measure = measure.changed(time=f"{meaning.time} {meaning.number}", number="")
        visits.append(measure)
    return visits


def _repeated_sets(measures: list[Column]) -> list[Column]:
    """Two runs of "Mean, SD, N" with nothing above them are two arms without names."""
    counts = Counter(m.meaning for m in measures if not m.meaning.arm)
    if any(m.meaning.arm for m in measures) or not any(
        m.is_location and counts[m.meaning] > 1 for m in measures
    ):
        return measures
    seen: Counter[Meaning] = Counter()
    numbered = []
    for measure in measures:
        seen[measure.meaning] += 1
        is_repeated = counts[measure.meaning] > 1
        numbered.append(
            measure.changed(arm=f"column set {seen[measure.meaning]}") if is_repeated else measure
        )
    return numbered


def _named_sides(measures: list[Column]) -> list[Column]:
    """Unknown words name an arm when their columns mirror another arm's, as "Yoga mean" does "Control mean"."""
    arm_level = [measure for measure in measures if not measure.meaning.effect]
    tagged = {m.meaning.arm for m in arm_level if m.is_location or m.meaning.statistics == ("n",)} - {""}
    if any(side.startswith(("group", "column")) for side in tagged):
        return measures
    known = "control" if "control" in tagged else min(tagged, default="")
    shared = _words_on_every_side(arm_level, known)
    sets = by_meaning(lambda m: (m.arm, tuple(word for word in m.rest if word not in shared)), arm_level)
    arms = _mirroring(sets, known)
    if len(arms) < 2:
        return measures
    renamed = {}
    for side, words in arms:
        is_alone = bool(side) and sum(side == other for other, _ in arms) == 1
        name = side if is_alone else " ".join([side, *words]).strip()
        name = name or ("treatment" if known == "control" else "other arm")
        for measure in sets[side, words]:
            renamed[measure] = measure.changed(
                arm=name, rest=tuple(w for w in measure.meaning.rest if w in shared)
            )
    return [renamed.get(measure, measure) for measure in measures]


def _words_on_every_side(measures: list[Column], known: str) -> set[str]:
    """These name the outcome, not an arm."""
    if known:
        own = {word for m in measures if m.meaning.arm == known for word in m.meaning.rest}
        return own & {word for m in measures if m.meaning.arm != known for word in m.meaning.rest}
    anchors = [m for m in measures if m.is_location] or [
        m for m in measures if m.meaning.statistics == ("n",)
    ]
    return set.intersection(*(set(anchor.meaning.rest) for anchor in anchors)) if anchors else set()


def _mirroring(sets: dict[Name, list[Column]], known: str) -> list[Name]:
    """The sets of columns that give most of what the known arm's do."""
    gives = {name: {(m.meaning.statistics, m.meaning.visit) for m in same} for name, same in sets.items()}
    model = max((name for name in sets if name[0] == known), key=lambda name: len(gives[name]), default=None)
    if model is None:
        return []
    needs_location = any(measure.is_location for measure in sets[model])
    similar = [
        (side, words)
        for (side, words), same in sets.items()
        if len(gives[side, words] & gives[model]) > 0.6 * len(gives[model])
        if any(measure.is_location for measure in same) or not needs_location
        if not (words and set(words) <= DESCRIPTORS)
    ]
    # Beside "Control mean", "Control rest mean" is about something else.
    similar = [(side, words) for side, words in similar if not (side and words and (side, ()) in similar)]
    if known and len({side for side, _ in similar} - {""}) < 2:
        return similar
    return [
        (side, words) for side, words in similar if side or (words and gives[side, words] >= gives[model])
    ]
