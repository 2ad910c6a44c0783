"""Arms across the columns: which side of a trial each header is about."""

from collections import Counter, defaultdict

from pseudoipd.reading.columns import Column
from pseudoipd.reading.headers import LOCATIONS, Meaning
from pseudoipd.reading.request import Account, ask
from pseudoipd.reading.vocabulary import DESCRIPTORS

NUMBERED_ROLES = {"group 1": "treatment", "group 2": "control"}
_CENTRES = {*LOCATIONS, "implied", "value", "person"}


def side_of(meaning: Meaning) -> str:
    """ "treatment", "control 2", "group 1" or nothing."""
    if meaning.number and (not meaning.arm or "unsure arm" in meaning.marks):
        return f"group {meaning.number}"
    return f"{meaning.arm} {meaning.number}".strip()


def find_sides(measures: list[Column], has_arm_column: bool, account: Account) -> list[Column]:
    """Put each column's side in `arm`, which stays empty if the arms run down the rows."""
    measures = [m.changed(arm="", number="") if _is_contrast(m.meaning) else m for m in measures]
    measures = _doubted(measures)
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
    sides = {m.meaning.arm for m in measures if _CENTRES & set(m.meaning.statistics) and m.values} - {""}
    if len(sides) < 2 and not (has_arm_column and any(map(_is_centre, measures))):
        sides = {m.meaning.arm for m in measures if m.meaning.statistics == ("n",)} - {""}
    if len(sides) >= 2:
        return measures
    # With one side only, "treatment" or a digit is just one more word of the header.
    is_needed = not any(_is_centre(m) and not m.meaning.arm for m in measures)
    return [
        m.changed(arm="") for m in measures if not m.meaning.arm or (is_needed and m.meaning.arm != "control")
    ]


def _is_centre(column: Column) -> bool:
    return bool(_CENTRES & set(column.meaning.statistics)) and not column.meaning.effect


def _is_contrast(meaning: Meaning) -> bool:
    return "versus" in meaning.marks or (bool(meaning.effect) and "unsure arm" in meaning.marks)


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
    numbers = sorted({m.meaning.number for m in numbered if _is_centre(m)})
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
        _is_centre(m) and counts[m.meaning] > 1 for m in measures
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
    arm_level = [m for m in measures if not m.meaning.effect]
    tagged = {m.meaning.arm for m in arm_level if _is_centre(m) or m.meaning.statistics == ("n",)} - {""}
    if any(side.startswith(("group", "column")) for side in tagged):
        return measures
    reference = "control" if "control" in tagged else min(tagged, default="")
    own = [m for m in arm_level if m.meaning.arm == reference]
    others = [m for m in arm_level if m.meaning.arm != reference] if reference else own
    centres = [set(m.meaning.rest) for m in others if _is_centre(m)]
    if not centres and not reference:
        centres = [set(m.meaning.rest) for m in others if m.meaning.statistics == ("n",)]
    # Words on both sides name the outcome.
    outcome = (
        {w for m in own for w in m.meaning.rest} & {w for m in others for w in m.meaning.rest}
        if reference
        else set()
    )
    if not reference and centres:
        outcome = set.intersection(*centres)
    names: dict[tuple[str, tuple[str, ...]], list[Column]] = defaultdict(list)
    for measure in arm_level:
        names[measure.meaning.arm, tuple(w for w in measure.meaning.rest if w not in outcome)].append(measure)
    slots = {key: {(m.meaning.statistics, m.meaning.visit) for m in same} for key, same in names.items()}
    fullest = max((slots[key] for key in names if key[0] == reference), key=len, default=set())
    has_centres = any(map(_is_centre, own))
    arms = [
        (side, words)
        for side, words in names
        if len(slots[side, words] & fullest) > 0.6 * len(fullest)
        and not (words and set(words) <= DESCRIPTORS)
        if not has_centres or any(map(_is_centre, names[side, words]))
        if not (side and words and (side, ()) in names and len(slots[side, ()]) > 0.6 * len(fullest))
    ]
    if len({side for side, _ in arms} - {""}) > 1 or not reference:
        arms = [(side, words) for side, words in arms if side or (words and slots[side, words] >= fullest)]
    if len(arms) < 2:
        return measures
    renamed = {}
    for side, words in arms:
        is_single = sum(side == other for other, _ in arms) == 1
        name = side if side and is_single else " ".join([side, *words]).strip() or "treatment"
        name = name if side or words or reference == "control" else "other arm"
        for measure in names[side, words]:
            rest = tuple(word for word in measure.meaning.rest if word in outcome)
            renamed[measure.header] = measure.changed(arm=name, rest=rest)
    return [renamed.get(measure.header, measure) for measure in measures]
