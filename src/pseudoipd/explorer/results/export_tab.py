"""The Export tab, which saves the analysis that was on screen at the click."""

from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Literal, get_args

import ipywidgets as ui

from pseudoipd.display.charts import CHARTS, image
from pseudoipd.explorer.controls.applicability import NO_PSEUDO_IPD, allows_one_stage
from pseudoipd.explorer.downloads import Downloads
from pseudoipd.explorer.results.script import script
from pseudoipd.explorer.session import Session
from pseudoipd.models.one_stage.support import pseudo_ipd_support
from pseudoipd.models.people import pseudo_ipd
from pseudoipd.reading import write_template
from pseudoipd.reporting import TEMPLATES, report
from pseudoipd.review import Analysis
from pseudoipd.trials.writing import write_trials
from pseudoipd.wording import listed

Picture = Literal["svg", "png", "pdf"]


class ExportTab(ui.VBox):
    """The report, figures, tables, pseudo IPD, the saved analysis, and a script."""

    def __init__(self, downloads: Downloads) -> None:
        self._downloads = downloads
        self._session = Session()
        self._buttons: list[ui.Button] = []
        templates = [(name.capitalize(), name) for name in TEMPLATES]
        self.template = ui.Dropdown(description="Contents", options=templates, value="full")
        formats = {"PDF": "pdf", "HTML": "html", "Notebook": "ipynb"}
        self.format = ui.Dropdown(description="Format", options=list(formats.items()))
        self.paper = ui.Dropdown(description="Paper", options=["A4", "Letter"])
        self.title = ui.Text(description="Title", placeholder="Optional")
        figures = [(figure.title, key) for key, figure in CHARTS.items()]
        self.figure = ui.Dropdown(description="Figure", options=figures, value="forest")
        self.seed = ui.BoundedIntText(1, min=0, max=2**31 - 1, description="Seed")
        self.code = ui.HTML()
        self.quick_report = self._button("Download report", self._report, "primary")
        blank = ui.Button(description="Blank data sheet")
        blank.on_click(lambda _: downloads.start("trials.xlsx", write_template))

        make = self._button("Make the report", self._report, "primary")
        reports = [self.template, self.format, self.paper, self.title, make]
        images = [self._image_button(kind) for kind in get_args(Picture)]
        tables = [
            self._file_button("Tables (Excel)", "tables.xlsx", report),
            self._file_button("Completed data (CSV)", "trials.csv", lambda one, path: one.trials.save(path)),
            blank,
        ]
        self.people = self._file_button("Pseudo IPD (CSV)", "pseudo_ipd.csv", self._write_people)
        self.without_people = ui.HTML()
        people = [self.seed, self.people, self.without_people]
        saved = [self._file_button("Saved analysis", "analysis.json", Analysis.save)]
        sections = {
            "Report": ("A one-page summary, the full analysis, or an appendix on sensitivity.", reports),
            "Figures": ("SVG and PDF stay sharp at any size.", [self.figure, *images]),
            "Tables": ("Every table unrounded, the data with gaps filled, or a sheet to start from.", tables),
            "People": ("One row per person, matching every summary. The same seed gives the same rows.", people),
            "Analysis": ("The data, edits and settings. Upload it on the Data tab to carry on.", saved),
            "Python": ("These lines reproduce what is on screen.", [self.code]),
        }  # fmt: skip
        super().__init__([_section(title, *content) for title, content in sections.items()])
        self.add_class("ipd-export")

    def show(self, session: Session, *, is_open: bool) -> None:
        """Export from this session from now on."""
        if session is not self._session:
            self._downloads.forget_failure()
        self._session = session
        for button in self._buttons:
            button.disabled = session.analysis is None
        gap = ""
        if is_open and (analysis := session.analysis) and analysis.kind == "continuous":
            self.people.disabled = not allows_one_stage(analysis)
            gap = NO_PSEUDO_IPD if self.people.disabled else _without_people(analysis)
        self.without_people.value = f'<p class="ipd-caption">{escape(gap)}</p>' if gap else ""
        code = script(session) if is_open and session.analysis else ""
        self.code.value = f'<pre tabindex="0">{escape(code)}</pre>' if code else ""

    def _button(self, words: str, export: Callable[[Analysis], object], style: str = "") -> ui.Button:
        button = ui.Button(description=words, button_style=style)
        button.on_click(lambda _: self._session.analysis and export(self._session.analysis))
        self._buttons.append(button)
        return button

    def _file_button(self, words: str, name: str, write: Callable[[Analysis, Path], object]) -> ui.Button:
        return self._button(words, lambda one: self._downloads.start(name, lambda path: write(one, path)))

    def _image_button(self, kind: Picture) -> ui.Button:
        def export(analysis: Analysis) -> None:
            key = self.figure.value
            self._downloads.start(f"{key}.{kind}", lambda path: path.write_bytes(image(key, analysis, kind)))

        return self._button(kind.upper(), export)

    def _report(self, analysis: Analysis) -> None:
        options = {
            "template": self.template.value,
            "paper": self.paper.value,
            "title": self.title.value or None,
        }
        name = f"report.{self.format.value}"
        progress = partial(self._downloads.progress, name)
        self._downloads.start(name, lambda path: report(analysis, path, progress=progress, **options))

    def _write_people(self, analysis: Analysis, path: Path) -> None:
        write_trials(pseudo_ipd(analysis.trials, seed=self.seed.value), path)


def _without_people(analysis: Analysis) -> str:
    """What `pseudo_ipd` says in a warning, which the panel's user would never see."""
    summaries = analysis.summaries
    support = pseudo_ipd_support(summaries, analysis.settings)
    names = [name for name in summaries.studies if name in support.left_out]
    return f"The file leaves out {listed(names)}, which the one-stage model cannot take." if names else ""


def _section(title: str, explanation: str, children: list[ui.Widget]) -> ui.VBox:
    heading = ui.HTML(f'<h3>{title}</h3><p class="ipd-caption">{explanation}</p>')
    return ui.VBox([heading, ui.HBox(children).add_class("ipd-row")]).add_class("ipd-section")
