"""The manual's examples and the notebooks run, and its links and tables are complete."""

import re
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient

import pseudoipd as ipd
from pseudoipd.settings import choices

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    page.name: re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL) for page in PAGES
}


@pytest.mark.filterwarnings("ignore::pseudoipd.PseudoIPDWarning")
@pytest.mark.parametrize("page", [page for page, blocks in EXAMPLES.items() if blocks])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(EXAMPLES[page]), page, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_lists_every_setting_and_choice():
    rows = dict(
        re.findall(r"^\| `(\w+)` \|(.*)$", (ROOT / "docs/reference.md").read_text("utf-8"), re.MULTILINE)
    )
    for name, field in ipd.Settings.model_fields.items():
        assert all(text in rows[name] for text in (field.description, *choices(name))), name


def test_every_public_name_loads():
    assert all(callable(getattr(ipd, name)) for name in ipd.__all__)


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_run(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    # The coverage notebook's checks widen with its Monte Carlo error, and its full run takes minutes.
    for cell in notebook.cells:
        cell.source = cell.source.replace("replicates=1000", "replicates=200")
    # With a blocking manager, a cell that runs out of time would hang the test.
    this_python = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, km=this_python, timeout=600, resources={"metadata": {"path": tmp_path}})
    client.execute(cleanup_kc=True)
    assert any(cell.get("outputs") for cell in notebook.cells)
