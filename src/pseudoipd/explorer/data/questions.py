"""Questions about the user's sheet: which outcome, which control, what each column holds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import anywidget
import traitlets

from pseudoipd.explorer.actions import Actions
from pseudoipd.explorer.bridge import editing_module
from pseudoipd.explorer.session import Session, Sheet
from pseudoipd.explorer.wording import MENUS
from pseudoipd.reading import COLUMN_FIELDS
from pseudoipd.settings import LABELS, Settings, label

_EXPLANATIONS = {
    "sheet": "The sheet of the workbook that holds the trials.",
    "outcome": "One at a time. Once it is chosen, you can add other scales for it.",
    "time": "Each trial's first or last visit, or the one nearest a time.",
    "control": "Tick each label that names a comparator. With none ticked, they are recognised.",
    "arms": "With none ticked, all arms of a role are combined.",
    "contrast": "How the trials' ready-made differences were computed.",
    "columns": "Several columns could hold the same thing.",
    "where": "The sheet has several rows for one arm.",
    "study": "The column that names each trial.",
    "decimal": "Whether a comma in a number marks decimals.",
    "encoding": "Change this if accented letters look wrong.",
}
_TITLES = MENUS | {"columns": "Column to use", "where": "Rows to use"}
_CONTRASTS = {
    "ancova": "Adjusted for baseline (ANCOVA)",
    "change": "Difference in change",
    "followup": "Difference at follow-up",
    "smd": "Standardised mean difference",
}
_TAKE_SEVERAL = ("control", "arms")
_MERGED = ("columns", "where")
_MOST_VALUES = 30  # a column with more is no use for picking rows


@dataclass(frozen=True)
class Question:
    """`answer` takes the session and the values picked."""

    title: str
    explanation: str
    options: Sequence[Any]
    picked: Sequence[Any]
    answer: Callable[[Session, list[Any]], Session]
    group: str = ""
    several: bool = False
    required: bool = False
    words: Callable[[Any], str] = str


class Form(anywidget.AnyWidget):
    """Menus and tick lists. One widget serves them all, since a sheet may have hundreds of columns."""

    _esm = editing_module("form.js")

    form = traitlets.Dict().tag(sync=True)

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._actions = actions
        self._questions: dict[str, Question] = {}
        self.on_msg(self._receive)

    def show(self, session: Session) -> None:
        """Ask whatever this session leaves open, and show the answers given so far."""
        self._questions = dict(_questions(session))
        menus: dict[tuple[str, ...], int] = {}  # the columns all share one long menu
        items = [
            {
                **{
                    name: getattr(one, name)
                    for name in ("title", "explanation", "group", "several", "required")
                },
                "key": key,
                "menu": menus.setdefault(tuple(map(one.words, one.options)), len(menus)),
                "picked": [index for index, option in enumerate(one.options) if option in one.picked],
            }
            for key, one in self._questions.items()
        ]
        self.form = {"menus": list(menus), "items": items}

    def _receive(self, _: object, message: dict[str, Any], __: object) -> None:
        if question := self._questions.get(message["key"]):
            by_words = {question.words(option): option for option in question.options}
            picked = [by_words[words] for words in message["picked"] if words in by_words]
            self._actions.take(lambda session: question.answer(session, picked))
        self.send({"answered": True})


def _questions(session: Session) -> Iterator[tuple[str, Question]]:
    asked = getattr(session.error, "choices", {})
    if session.sheet is not None:
        yield from _reading_questions(session.sheet)
        yield from _row_questions(session.sheet)
        yield from _column_questions(session.sheet)
    if session.trials is not None:
        for name in asked.keys() & Settings.model_fields.keys():
            field = Settings.model_fields[name]
            answer, words = partial(_answer_setting, name), partial(label, name)
            yield name, Question(
                field.title or name, field.description or "", asked[name], (), answer, required=True, words=words
            )  # fmt: skip
        yield from _direction_questions(session)


def _reading_questions(sheet: Sheet) -> Iterator[tuple[str, Question]]:
    asked = sheet.survey.error.choices if sheet.survey.error else {}
    given = {name: value for name, value in sheet.options.items() if name not in _MERGED}
    for name, offered in (dict.fromkeys(given, ()) | dict(sheet.survey.choices) | asked).items():
        picked = _as_list(given.get(name))
        options = [*offered, *(one for one in picked if one not in offered)]
        if len(options) < 2 and not (picked or name in asked):
            continue
        title, explanation = _TITLES.get(name, name.capitalize()), _EXPLANATIONS.get(name, "")
        several = name in _TAKE_SEVERAL
        yield name, Question(
            title, explanation, options, picked if several else picked[:1], partial(_answer_reading, name),
            "Choose the arms" if several else "", several, required=name in asked, words=partial(_words, name),
        )  # fmt: skip
        if name == "outcome" and picked and len(options) > 1:
            yield "outcome_else", Question(
                "Or else", "Other scales for it. Each trial gives the first that it has, in the order ticked.",
                [one for one in options if one != picked[0]], picked[1:], _answer_other_outcomes, several=True,
            )  # fmt: skip


def _row_questions(sheet: Sheet) -> Iterator[tuple[str, Question]]:
    where = sheet.options.get("where", {})
    for header, field in sheet.survey.headers.items():
        values = list(sheet.survey.values(header)) if field == "moderator" or header in where else []
        if header in where or 1 < len(values) <= _MOST_VALUES:
            picked, answer = _as_list(where.get(header)), partial(_answer_by_header, "where", header)
            yield f"where:{header}", Question(header, "", values, picked, answer, MENUS["where"], True)


def _column_questions(sheet: Sheet) -> Iterator[tuple[str, Question]]:
    group = MENUS["columns"]
    for header, field in sheet.survey.headers.items():
        answer = partial(_answer_by_header, "columns", header)
        options = COLUMN_FIELDS if field in COLUMN_FIELDS else (field, *COLUMN_FIELDS)
        yield f"column:{header}", Question(header, "", options, [field], answer, group)


def _direction_questions(session: Session) -> Iterator[tuple[str, Question]]:
    assert session.trials is not None
    scales = session.trials.to_frame().get("scale")
    names = [] if scales is None else list(scales.dropna().unique())
    given = session.settings.direction
    current = given if isinstance(given, dict) else dict.fromkeys(names, given)
    for scale in names if len(names) > 1 else []:
        yield f"direction:{scale}", Question(
            scale, "", list(LABELS["direction"]), [current.get(scale)], partial(_answer_direction, current, scale),
            "Direction of each scale", words=partial(label, "direction"),
        )  # fmt: skip


def _answer_reading(name: str, session: Session, picked: list[Any]) -> Session:
    assert session.sheet is not None
    value = picked if name in _TAKE_SEVERAL or not picked else picked[0]
    if name in _MERGED:
        value = {**session.sheet.options.get(name, {}), **dict(value)}
    return session.with_reading(**{name: None if value in ([], {}) else value})


def _answer_other_outcomes(session: Session, picked: list[Any]) -> Session:
    assert session.sheet is not None
    first, *earlier = _as_list(session.sheet.options["outcome"])
    in_order_ticked = dict.fromkeys([first, *(one for one in earlier if one in picked), *picked])
    return session.with_reading(outcome=list(in_order_ticked))


def _answer_by_header(name: str, header: str, session: Session, picked: list[Any]) -> Session:
    assert session.sheet is not None
    answers = {key: value for key, value in session.sheet.options.get(name, {}).items() if key != header}
    if picked:
        answers[header] = picked if name == "where" else picked[0]
    return session.with_reading(**{name: answers or None})


def _answer_setting(name: str, session: Session, picked: list[Any]) -> Session:
    return session.with_settings(**dict(zip([name], picked, strict=False)))


def _answer_direction(current: Mapping[str, Any], scale: str, session: Session, picked: list[Any]) -> Session:
    directions = {**current, scale: next(iter(picked), None)}
    return session.with_settings(direction={key: one for key, one in directions.items() if one} or None)


def _as_list(value: object) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _words(name: str, option: object) -> str:
    if name == "contrast":
        return _CONTRASTS.get(str(option), str(option))
    if isinstance(option, dict):
        return "; ".join(f"{header} → {value}" for header, value in option.items())
    return f"{option:g}" if isinstance(option, float) else str(option)
