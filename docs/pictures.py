"""Takes the walk-through by clicks, and saves its pictures. Needs the test extra, Chromium, LibreOffice and pdftoppm.

python docs/pictures.py
"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parent
sys.path.insert(0, str(DOCS.parent / "tests" / "explorer"))

from rig import Panel, stand_alone  # noqa: E402

PAIN, WALKING = "Pain, 8 to 12 weeks", "Walking distance, 8 to 12 weeks"
RATINGS = {"Alder 2015": "Some concerns", "Birch 2017": "Low", "Cedar 2018": "High"}
RATINGS |= {"Elm 2020": "Low", "Hazel 2021": "Low", "Rowan 2023": "Some concerns"}


def save(name: str, png: bytes) -> None:
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        DOCS / "pictures" / f"{name}.png", optimize=True
    )


def screen(panel: Panel, name: str, height: int = 640) -> None:
    panel.page.mouse.move(0, 0)
    save(name, panel.page.screenshot(clip={"x": 0, "y": 0, "width": 1280, "height": height}))


def walk(panel: Panel) -> Path:
    """Gives the Word file."""
    screen(panel, "start", 370)
    panel.upload(DOCS / "knee_exercise.csv").open("Sheet")
    screen(panel, "sheet")

    panel.open("Overview").choose(f"Better for {PAIN}", "Lower").choose(f"Better for {WALKING}", "Higher")
    screen(panel, "overview", 560)

    panel.choose("Analysis", PAIN).open("Results")
    for chart in ("estimators", "curve"):
        save(chart, panel.card(f"chart:{chart}").screenshot())
    panel.open("Figures")
    screen(panel, "forest", 580)

    panel.click("The whole review").open("Risk of bias")
    for study, rating in RATINGS.items():
        panel.choose(f"{study}, Overall", rating)
    panel.open("Planned").click("Subgroups: Setting").click("Without high risk of bias")
    screen(panel, "planned")

    panel.open("Findings").root.get_by_role("combobox", name="Risk of bias").select_option("Serious")
    panel.settle()
    panel.enter("Risk of bias: reason", "Participants rated their own pain, and knew their treatment.")
    panel.labelled("Certainty").select_option(index=2)  # moderate
    panel.settle()
    screen(panel, "findings")

    panel.open("Export").enter("Title", "Exercise for knee pain (invented trials)")
    panel.choose("Contents", "A manuscript").choose("Format", "Word")
    screen(panel, "export", 520)
    return panel.download("Make the report")


def print_pages(word: Path) -> None:
    folder = word.parent
    profile = f"-env:UserInstallation={(folder / 'office').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", word], cwd=folder, check=True)
    subprocess.run(
        ["pdftoppm", "-r", "55", "-l", "3", "-png", word.with_suffix(".pdf"), "page"], cwd=folder, check=True
    )
    pages = [Image.open(path) for path in sorted(folder.glob("page-*.png"))]
    step = pages[0].width + 6
    spread = Image.new("RGB", (step * len(pages) + 6, pages[0].height + 12), "lightgrey")
    for place, page in enumerate(pages):
        spread.paste(page, (6 + place * step, 6))
    spread.save(png := io.BytesIO(), "png")
    save("manuscript", png.getvalue())


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with stand_alone(folder) as server:
            page = browser.new_page(viewport={"width": 1280, "height": 640})
            page.goto(server.address)
            word = Path(shutil.copy(walk(Panel(page).settle()), folder / "manuscript.docx"))
        browser.close()
        print_pages(word)


if __name__ == "__main__":
    main()
