"""The commands. Each imports what it needs when it runs, so that `--help` and `fit` start quickly."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pseudoipd import __version__, files
from pseudoipd.cli.flags import whole_number, with_flags
from pseudoipd.errors import DataError, SettingsError
from pseudoipd.files import check_destination, replacing

if TYPE_CHECKING:
    from pseudoipd.review import Analysis, Review

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_FILE_HELP = "A data file, a saved review or analysis (.json), or an example's name, such as sleep_apnea."
_TEMPLATES = "manuscript, review, summary, full, sensitivity"
File = Annotated[str, typer.Argument(metavar="FILE", help=_FILE_HELP)]
One = Annotated[str | None, typer.Option("--analysis", help="Only this analysis of a review, by its name.")]


def _whole(help: str) -> Any:
    return typer.Option(help=help, parser=whole_number, metavar="NUMBER")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pseudoipd {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Patient-level meta-analysis from published trial summaries."""


def _modelled(file: str, reading: dict[str, Any], model: dict[str, Any]) -> "Review":
    """As a multilevel model or a network: the outcome that is chosen, or each of them."""
    from pseudoipd.review import Review, load, read_review

    chosen: dict[str, Any] = {name: reading.pop(name) for name in ("outcome", "time") if name in reading}
    opened = load(file) if file.lower().endswith(".json") else read_review(file, **reading)
    review = opened if isinstance(opened, Review) else Review.of(opened)
    is_multilevel = model.pop("multilevel", False) or not model.keys().isdisjoint(("rho", "effect_variances"))
    if model.pop("network", False) and is_multilevel:
        raise SettingsError("An analysis is multilevel or a network, not both.")
    kind: dict[str, Any] = {"model": "multilevel", "time": None} if is_multilevel else {"model": "network"}
    keywords = {**kind, **chosen, **model}
    if "outcome" in chosen:
        return replace(review, asked=()).with_analysis(None, **keywords)
    for recipe in review.asked:
        review = review.with_changes(review.name_of(recipe.number) or "", **keywords)
    return review


def _subject(
    file: str, one: str | None, reading: dict[str, Any], model: dict[str, Any], settings: dict[str, Any]
) -> "Analysis | Review":
    """Flags override what was saved, in a review's every analysis."""
    from pseudoipd.review import Analysis, Review, analyse, open_source

    opened = _modelled(file, reading, model) if model else open_source(file, **reading)
    if not isinstance(opened, Review):
        if one:
            raise SettingsError(f"{file} holds a single analysis, so there is none to choose by name.")
        return opened.replace(**settings) if isinstance(opened, Analysis) else analyse(opened, **settings)
    review = opened.with_methods(**settings)
    for name, recipe in opened.recipes.items():
        review = review.with_changes(name, **dict.fromkeys(settings.keys() & recipe.settings.keys()))
    if one:
        review.recipe(one)
        return review.analyses[one]
    if not review.analyses:
        raise review.question or next(iter(review.waiting.values()), DataError("The review has no analysis."))
    return review


@app.command()
@with_flags
def explore(
    file: Annotated[str | None, typer.Argument(metavar="[FILE]", help=_FILE_HELP)] = None,
    port: Annotated[int | None, _whole("The local port. Unset: any free one.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    *,
    settings: dict[str, Any],
) -> None:
    """Open the explorer as a page on this machine."""
    from pseudoipd.explorer.hosts.app import serve
    from pseudoipd.settings import Settings

    checked = Settings(**settings).model_dump(mode="json", include=set(settings))
    serve(file, port=port, open_browser=browser, settings=checked)


@app.command()
@with_flags
def fit(
    file: File,
    json: Annotated[bool, typer.Option("--json", help="Print every digit, as JSON.")] = False,
    sensitivity: Annotated[bool, typer.Option("--sensitivity", help="Add the sensitivity verdict.")] = False,
    save: Annotated[Path | None, typer.Option(help="Also save the work to this .json file.")] = None,
    one: One = None,
    *,
    reading: dict[str, Any],
    model: dict[str, Any],
    settings: dict[str, Any],
) -> None:
    """Analyse the trials and print the results: of every outcome, unless one is chosen."""
    if save:
        check_destination(save, files.REVIEW)
    subject = _subject(file, one, reading, model, settings)
    if save:
        subject.save(save)
    if json:
        from pseudoipd.cli.as_json import as_json

        print(as_json(subject, sensitivity))
    else:
        from pseudoipd.cli.output import print_results

        print_results(subject, sensitivity)


@app.command()
@with_flags
def read(file: File, *, reading: dict[str, Any]) -> None:
    """Show how a sheet is read: its columns, its controls, and what is not used."""
    from pseudoipd.cli.output import print_reading
    from pseudoipd.review import open_source

    print_reading(open_source(file, **reading))


@app.command()
@with_flags
def report(
    file: File,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A .docx, .pdf, .html, .ipynb, .xlsx or .R file. Unset: FILE's name with .pdf, if that is free.",
        ),
    ] = None,
    template: Annotated[
        str | None,
        typer.Option(help=f"{_TEMPLATES}, or your own notebook. Unset: full, or review for a review."),
    ] = None,
    title: Annotated[str | None, typer.Option(help="The report's title.")] = None,
    paper: Annotated[str, typer.Option(help="A4 or Letter.")] = "A4",
    one: One = None,
    *,
    reading: dict[str, Any],
    model: dict[str, Any],
    settings: dict[str, Any],
) -> None:
    """Write a report."""
    from pseudoipd import reporting
    from pseudoipd.cli.output import progress_bar

    kind = files.REPORT if output else files.NEW
    output = output or Path(Path(file).name).with_suffix(".pdf")
    check_destination(output, kind, [file])
    subject = _subject(file, one, reading, model, settings)
    with progress_bar() as progress:
        options: dict[str, Any] = {"template": template, "title": title, "paper": paper, "progress": progress}
        reporting.report(subject, output, **options)
    print(f"Wrote {output}")


@app.command()
@with_flags
def simulate(
    design: Annotated[
        str, typer.Argument(help="coverage, thesis, giant, continuous, or a FILE for trials like yours.")
    ] = "coverage",
    replicates: Annotated[int, _whole("Reviews to simulate in each scenario.")] = 1000,
    method: Annotated[
        list[str] | None, typer.Option(help="A method to compare. Repeatable. Unset: all.")
    ] = None,
    seed: Annotated[int, _whole("The results depend on this alone.")] = 1,
    jobs: Annotated[int, _whole("Worker processes; -1 is one per core.")] = -1,
    checkpoint: Annotated[
        Path | None, typer.Option(help="A folder of finished batches, to resume from.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write every measure to this CSV.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the coverage to a .svg, .png or .pdf file.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print every measure, as JSON.")] = False,
    one: One = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Measure each method's bias and coverage on simulated reviews."""
    from pseudoipd import simulation
    from pseudoipd.review import Review

    if plot and plot.suffix not in (".svg", ".png", ".pdf"):
        raise SettingsError(f"--plot writes .svg, .png or .pdf; got {plot}.")
    if checkpoint and checkpoint.is_file():
        raise SettingsError(f"--checkpoint names a folder, and {checkpoint} is a file.")
    for path, kind in ((output, files.MEASURES), (plot, files.FIGURE)):
        if path:
            check_destination(path, kind, [design])
    source = design if design in simulation.DESIGNS else _subject(design, one, reading, {}, {})
    if isinstance(source, Review):
        raise DataError("A simulation imitates one analysis.", choices={"name": list(source.analyses)})
    found = simulation.simulate(
        source, replicates=replicates, methods=method or None, seed=seed, jobs=jobs, checkpoint=checkpoint
    )
    print(
        found.performance.to_json(orient="records", indent=1)
        if json
        else found.summary().to_string(index=False)
    )
    if output:
        with replacing(output) as scratch:
            found.performance.to_csv(scratch, index=False)
    if plot:
        from pseudoipd.display.charts.simulation import plot_simulation

        with replacing(plot) as scratch:
            plot_simulation(found).save(scratch)


@app.command()
def template(
    name: Annotated[str, typer.Argument(help=f"data (a blank workbook), or a report: {_TEMPLATES}.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Where to write it.")] = None,
) -> None:
    """Copy out a blank data sheet, or a report notebook to edit. It never overwrites a file."""
    output = output or Path("trials.xlsx" if name == "data" else f"{name}.ipynb")
    target = check_destination(output, files.NEW)
    if name == "data":
        from pseudoipd.reading import write_template

        write_template(target)
    else:
        from pseudoipd.reporting import copy_template

        copy_template(name, target)
    print(f"Wrote {output}")
