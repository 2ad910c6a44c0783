import json
import pickle

import pytest

from pseudoipd.errors import DataError
from pseudoipd.notes import Note, Remedy, adviser

NOTE = Note(
    "is negative", "Abel", "Yoga", "SD", -1, row=7, code="negative", facts={"least": 0},
    remedies=[Remedy("exclude", "Abel", "to leave it out")],
)  # fmt: skip


def test_a_note_states_its_place_and_gives_no_advice():
    assert NOTE == "row 7, Abel, Yoga, SD = -1: is negative"


def test_each_front_end_words_the_remedy():
    error = DataError("Impossible values:", [NOTE])
    assert str(error).endswith("Pass exclude='Abel' to leave it out.")
    flags = adviser("Add", lambda remedy: f"--{remedy.keyword} {remedy.value}")
    assert error.advised(flags).endswith("Add --exclude Abel to leave it out.")


def test_notes_and_errors_keep_their_data_when_saved_or_sent_to_a_worker():
    for copy in (pickle.loads(pickle.dumps(NOTE)), Note.from_dict(json.loads(json.dumps(NOTE.to_dict())))):
        assert vars(copy) == vars(NOTE)
    error = pickle.loads(pickle.dumps(DataError("Which?", [NOTE], {"outcome": ["Pain", "Sleep"]})))
    assert (error.choices, error.problems[0].row) == ({"outcome": ["Pain", "Sleep"]}, 7)


def test_a_note_cannot_be_changed():
    with pytest.raises(AttributeError):
        NOTE.code = "other"
