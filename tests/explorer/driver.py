"""Drives an explorer without a browser, through the messages that a browser would send."""

import queue

from bs4 import BeautifulSoup

import pseudoipd as ipd
from pseudoipd.explorer.panel import Explorer
from pseudoipd.explorer.view import View


class Driver:
    """Cards are computed only when a test reads them, or looks for a control."""

    def __init__(self, source=None, **settings):
        self.explorer = source if isinstance(source, Explorer) else ipd.explore(source, **settings)
        self.boards = [self.explorer.bar, self.explorer.head, self.explorer.side, self.explorer.content]
        for board in self.boards:
            board._worker = None
        self._files = queue.SimpleQueue()
        self.explorer.downloads.deliver = lambda name, content: self._files.put(content)

    @property
    def session(self):
        return self.explorer._session

    @property
    def review(self):
        return self.explorer.review

    @property
    def analysis(self):
        return self.explorer.analysis

    def _drawn(self, boards):
        """As a browser would have them; nothing is computed until then."""
        for board in boards:
            board._receive(board, {"width": 800, "dark": False}, [])
            board._width = 0
            yield from ((board, key, element) for key, element in board._sent.items())

    def html(self, card):
        [board] = [board for board in self.boards if card in board._cards]
        return BeautifulSoup(
            board._make(card, board._cards[card], View(self.session, 800)).html, "html.parser"
        )

    def text(self, card):
        return self.html(card).get_text(" ", strip=True)

    @property
    def cards(self):
        """The keys of those that show something."""
        return [key for _, key, element in self._drawn([self.explorer.content]) if element.html]

    @property
    def failures(self):
        drawn = self._drawn(self.boards)
        return {key: element.html for _, key, element in drawn if 'class="ipd-error"' in element.html}

    def act(self, label, value=None, **file):
        for board, key, element in self._drawn(self.boards):
            if label in element.acts:
                board._receive(board, {"card": key, "act": label, "value": value, **file}, [])
                return self
        raise LookupError(f"No control is labelled {label!r}")

    def upload(self, name, content, label="Upload a sheet"):
        content = content.encode() if isinstance(content, str) else content
        for piece, part in enumerate([content[:20], content[20:]]):
            self.explorer.content._receive(None, {"piece": piece}, [part])
        return self.act(label, file=name)

    def download(self, label):
        """The file's contents, or None if it could not be made."""
        self.act(label).explorer.downloads._worker.submit(int).result()
        return None if self._files.empty() else self._files.get()

    def control(self, name):
        """One of the sidebar's, with its group opened."""
        [group] = [group for group in self.explorer.sidebar.groups.values() if name in group.fields]
        group.toggle.value = True
        return group.controls.get(name) or group

    def set(self, name, value):
        self.control(name).widget.value = value
        return self

    def slide(self, r):
        self.explorer.sidebar.correlation.main.widget.value = r
        return self

    def type_beside(self, slider, text):
        self.explorer.bridge._receive(None, {"slider": slider, "text": text}, [])
        return self


def is_hidden(widget):
    return "ipd-hidden" in widget._dom_classes
