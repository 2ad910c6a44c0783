"""What is computed, and when."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from explorer.driver import Driver

from pseudoipd.explorer.board import Board
from pseudoipd.explorer.elements import button, joined, menu, tag

OPEN = {"width": 800, "dark": False}


class Watched(Board):
    """Records messages. Its sessions are plain numbers, which its cards echo."""

    def __init__(self, **cards):
        self.messages, self.steps, self.cards, self.worker = [], [], cards, ThreadPoolExecutor(1)
        super().__init__(self.steps.append, self.worker)

    def send(self, content, buffers=None):
        self.messages.append(content)

    def tell(self, **message):
        self._receive(self, message, [])

    def at(self, session, dragging=False):
        self.show(session, self.cards, dragging=dragging)

    def received(self, key):
        self.worker.submit(int).result()
        return [message["cards"][key] for message in self.messages if key in message.get("cards", ())]


def echo(view):
    return joined(str(view.session))


def test_nothing_is_computed_until_a_browser_draws_it_and_nothing_is_sent_twice():
    board = Watched(card=echo)
    board.at(1)
    board.at(2)
    assert board.received("card") == []
    board.tell(**OPEN)
    assert board.received("card") == ["2"]
    board.at(2)
    assert board.received("card") == ["2", None]


def test_a_drag_answers_what_is_on_screen_and_marks_the_rest():
    board = Watched(seen=echo, hidden=echo)
    board.tell(**OPEN)
    board.tell(page="", on_screen=["seen"])
    board.messages.clear()
    gate = threading.Event()
    board.worker.submit(gate.wait)
    for value in "123":
        board.at(value, dragging=True)
    assert [(one["cards"]["seen"], one["stale"]) for one in board.messages] == [
        (value, ["hidden"]) for value in "123"
    ]
    gate.set()
    assert board.received("hidden") == ["3"]


def test_a_card_leaves_the_drag_only_when_it_is_slow_twice(monkeypatch):
    clock, costs = [0.0], iter([0.1, 0.01, 0.1, 0.1, 0.1])

    def costly(view):
        clock[0] += next(costs)
        return echo(view)

    monkeypatch.setattr("time.thread_time", lambda: clock[0])
    board = Watched(card=costly)
    board.tell(**OPEN)
    board.tell(page="", on_screen=["card"])
    board.messages.clear()
    for value in range(5):
        board.at(value, dragging=True)
    assert [message["stale"] for message in board.messages[:5]] == [[], [], [], [], ["card"]]
    board.close()


def test_slow_work_leaves_the_controls_alive_and_is_dropped_when_overtaken():
    begun, gate = threading.Event(), threading.Event()

    def slow(view):
        begun.set()
        gate.wait()
        return echo(view)

    board = Watched(slow=slow)
    board.at(1)
    board.tell(**OPEN)
    begun.wait()
    board.at(2)
    gate.set()
    assert board.received("slow") == ["2"]


def test_one_failing_card_spares_the_others():
    board = Watched(broken=lambda view: 1 / 0, sound=echo)
    board.at(1)
    board.tell(**OPEN)
    assert "ZeroDivisionError" in board.received("broken")[0]
    assert board.received("sound") == ["1"]


def test_a_click_on_a_control_that_has_gone_does_nothing():
    board = Watched(card=lambda view: button(f"Remove {view.session}", lambda session: "removed"))
    board.tell(**OPEN)
    board.at("Sleep")
    board.received("card")
    for label in ("Remove Pain", "Remove Sleep"):
        board.tell(card="card", act=label)
    assert [step(None) for step in board.steps] == ["removed"]


def test_options_with_the_same_words_stay_apart_and_text_stays_text():
    chosen = menu("Visit", [12, "12"], None, lambda session, value: value)
    assert [chosen.acts["Visit"](None, text) for text in ("12", "12 ")] == [12, "12"]
    assert tag("p", "<b>", title='"><i>').html == '<p title="&quot;&gt;&lt;i&gt;">&lt;b&gt;</p>'


@pytest.mark.parametrize(
    ("example", "shown", "hidden"),
    [
        (
            "calcium_weight",
            {"chart:curve", "table:model_comparison", "table:origins"},
            {"table:absolute_risks"},
        ),
        ("iron", {"chart:forest", "chart:leave_one_out"}, {"chart:curve"}),
        ("lee2004", {"table:absolute_risks", "chart:funnel", "text:verdict"}, {"table:residual_structures"}),
    ],
)
def test_cards_follow_the_kind_of_data(example, shown, hidden):
    driver, made = Driver(example), set()
    for tab in ("Data", "Results", "Sensitivity", "Diagnostics", "Figures", "Export"):
        assert driver.act(tab).failures == {}
        made.update(driver.cards)
    assert shown <= made
    assert not hidden & made
