"""What is computed, and when."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import pseudoipd as ipd
from pseudoipd.explorer.results.board import Board
from pseudoipd.explorer.results.cards import View, cards

OPEN = {"width": 800, "dark": False, "blank": True}


class Watched(Board):
    """Records messages. Its analyses are plain numbers, which its cards echo."""

    def __init__(self, **cards):
        self.messages, self.worker = [], ThreadPoolExecutor(1)
        super().__init__(cards, self.worker)

    def send(self, content, buffers=None):
        self.messages.append(content)

    def tell(self, **message):
        self._receive(self, message, [])

    def received(self, key):
        self.worker.submit(int).result()
        return [message["cards"][key] for message in self.messages if key in message["cards"]]


def echo(view):
    return {"html": view.analysis}


def test_a_closed_tab_computes_nothing():
    board = Watched(card=echo)
    board.show(1, None)
    board.show(2, None)
    assert board.received("card") == []
    board.tell(**OPEN)
    assert board.received("card") == [{"html": 2}]


def test_a_drag_answers_what_is_on_screen_and_marks_the_rest():
    board = Watched(seen=echo, hidden=echo)
    board.tell(**OPEN)
    board.tell(on_screen=["seen"])
    board.messages.clear()
    gate = threading.Event()
    board.worker.submit(gate.wait)
    for value in (1, 2, 3):
        board.show(value, None, dragging=True)
    assert [(one["cards"]["seen"]["html"], one["stale"]) for one in board.messages] == [
        (value, ["hidden"]) for value in (1, 2, 3)
    ]
    gate.set()
    assert board.received("hidden") == [{"html": 3}]


def test_slow_work_leaves_the_controls_alive_and_is_dropped_when_overtaken():
    begun, gate = threading.Event(), threading.Event()

    def slow(view):
        begun.set()
        gate.wait()
        return echo(view)

    board = Watched(slow=slow)
    board.show(1, None)
    board.tell(**OPEN)
    begun.wait()
    board.show(2, None)
    gate.set()
    assert board.received("slow") == [{"html": 2}]


def test_one_failing_card_spares_the_others():
    board = Watched(broken=lambda view: 1 / 0, sound=echo)
    board.show(1, None)
    board.tell(**OPEN)
    assert "ZeroDivisionError" in board.received("broken")[0]["error"]
    assert board.received("sound") == [{"html": 1}]


@pytest.mark.parametrize(
    ("example", "shown", "hidden"),
    [
        ("calcium_weight", {"chart:curve", "chart:sd_ratios", "table:origins"}, {"table:absolute_risks"}),
        ("iron", {"chart:forest", "chart:leave_one_out"}, {"chart:curve"}),
        ("lee2004", {"table:absolute_risks", "chart:funnel", "text:verdict"}, {"table:residual_structures"}),
    ],
)
def test_cards_follow_the_kind_of_data(example, shown, hidden):
    view = View(ipd.analyse(ipd.example(example)), None, 800, False)
    tabs = ("Data", "Results", "Sensitivity", "Diagnostics")
    made = {key for tab in tabs for key, card in cards(tab).items() if card(view)}
    assert shown <= made
    assert not hidden & made
