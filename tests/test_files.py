import errno
import os
import pickle
from pathlib import Path

import docx
import pytest
import xlsxwriter

from pseudoipd import files
from pseudoipd.errors import DestinationError
from pseudoipd.files import check_destination, replacing


def write(path, text="new", *guards):
    with replacing(path, *guards) as scratch:
        scratch.write_text(text)


def workbook(path, author):
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"author": author})
    return path


def test_an_input_is_kept_under_any_of_its_names(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    sheet = tmp_path / "a.csv"
    sheet.write_text("data")
    os.link(sheet, tmp_path / "link.csv")
    for name in ("~/a.csv", tmp_path / "link.csv", tmp_path / ".." / tmp_path.name / "a.csv"):
        with pytest.raises(DestinationError, match="being read"):
            write(name, "new", None, [sheet])
    assert sheet.read_text() == "data"


def test_a_workbook_is_replaced_only_by_its_own_kind(tmp_path):
    ours, theirs = workbook(tmp_path / "a.xlsx", files.REPORT_AUTHOR), workbook(tmp_path / "b.xlsx", "Editor")
    assert check_destination(ours, files.REPORT) == ours
    for path, kind in ((theirs, files.REPORT), (theirs, files.TRIALS), (ours, files.TRIALS)):
        with pytest.raises(DestinationError, match="as pseudoipd left it"):
            check_destination(path, kind)


def test_a_word_report_that_has_been_worked_on_is_kept(tmp_path):
    document, path = docx.Document(), tmp_path / "review.docx"
    document.core_properties.author = document.core_properties.last_modified_by = files.REPORT_AUTHOR
    document.save(path)
    assert check_destination(path, files.REPORT) == path
    document.core_properties.last_modified_by = "Editor"
    document.save(path)
    with pytest.raises(DestinationError):
        check_destination(path, files.REPORT)


def test_an_analysis_replaces_neither_a_review_nor_other_json(tmp_path):
    for text in ('{"format": "pseudoipd-review"}', '{"cells": []}'):
        (tmp_path / "s.json").write_text(text)
        with pytest.raises(DestinationError):
            check_destination(tmp_path / "s.json", files.ANALYSIS)
    with pytest.raises(DestinationError, match=r"End its name in \.json"):
        check_destination(tmp_path / "other.xlsx", files.ANALYSIS)


def test_a_read_only_file_is_respected(tmp_path):
    write(path := tmp_path / "a.pdf", "old")
    path.chmod(0o444)
    with pytest.raises(DestinationError, match="read-only"):
        write(path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(("code", "cause"), [(errno.ENOSPC, "disk is full"), (errno.EIO, "input/output")])
def test_a_failed_write_names_its_cause_and_leaves_nothing(tmp_path, code, cause):
    write(path := tmp_path / "a.pdf", "old")
    with pytest.raises(DestinationError, match=cause) as raised, replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError(code, os.strerror(code))
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_file_that_windows_has_locked_is_said_to_be_open(tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(DestinationError, match="open in another program"):
        write(tmp_path / "a.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_a_file_is_made_in_its_own_folder_so_that_it_inherits_its_permissions(tmp_path):
    with replacing(tmp_path / "a.pdf") as scratch:
        assert scratch.parent == tmp_path
        scratch.write_text("new")
