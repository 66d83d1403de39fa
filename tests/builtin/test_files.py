import hashlib
import os

import pytest

from taskflow import PermanentError
from taskflow.builtin import file, file_root

TASKS = [file.csv_parse, file.word_count, file.checksum]


@pytest.fixture
def outside(root, tmp_path):
    """A file in a sibling folder whose name starts like the root's."""
    (tmp_path / "data-private").mkdir()
    path = tmp_path / "data-private/notes.csv"
    path.write_text("a,b\n1,2\n")
    return path


@pytest.mark.parametrize("task", TASKS)
def test_no_path_leads_out_of_the_root(task, root, outside):
    (root / "link.csv").symlink_to(outside)
    (root / "folder").symlink_to(outside.parent)
    for path in (str(outside), "../data-private/notes.csv", "link.csv", "folder/notes.csv", "../x"):
        with pytest.raises(PermanentError, match="outside the file root"):
            task(path)


@pytest.mark.parametrize("swapped", ["folder", "folder/notes.csv"])
def test_a_link_swapped_in_after_the_check_is_not_followed(swapped, root, outside, monkeypatch):
    (root / "folder").mkdir()
    (root / "folder/notes.csv").touch()
    open_checked_path = file_root._open_without_links

    def swap_then_open(*arguments):
        (root / swapped).rename(root / "moved")
        (root / swapped).symlink_to(outside.parent if swapped == "folder" else outside)
        return open_checked_path(*arguments)

    monkeypatch.setattr(file_root, "_open_without_links", swap_then_open)
    with pytest.raises(PermanentError, match="cannot be opened"):
        file.checksum("folder/notes.csv")


def test_links_and_absolute_paths_that_stay_inside_are_read(root, tmp_path, monkeypatch):
    (root / "two words.txt").write_text("two words")
    (root / "latest").symlink_to("two words.txt")
    (tmp_path / "mount").symlink_to(root)
    monkeypatch.setenv("TASKFLOW_FILE_ROOT", "mount")
    for path in ("latest", "./two words.txt", str(root / "latest"), str(tmp_path / "mount/latest")):
        assert file.word_count(path)["result"] == 2


def test_what_is_no_regular_file_fails_at_once(root):
    os.mkfifo(root / "pipe")
    (root / "loop").symlink_to("loop")
    for path, cause in [
        (".", "not a file"),
        ("pipe", "not a file"),
        ("loop", "cannot be opened"),
        ("x" * 300, "too long"),
        ("a\0b", "NUL"),
    ]:
        with pytest.raises(PermanentError, match=cause):
            file.checksum(path)


def test_a_missing_file_is_retried_and_says_where_paths_start(root):
    with pytest.raises(FileNotFoundError, match=f"relative paths start at {root}"):
        file.checksum("late.csv")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_words_are_counted_once_across_chunks(encoding, root):
    (root / "text").write_text("Voilà  un\tété très\r\nagréable. " * 30_000, encoding)
    assert file.word_count("text")["result"] == 150_000


def test_utf8_after_a_long_ascii_start_is_still_utf8(root):
    (root / "text").write_text("word " * 50_000 + "one\N{IDEOGRAPHIC SPACE}voilàvoilà", "utf-8")
    assert file.word_count("text")["result"] == 50_002


def test_an_empty_file_has_no_words(root):
    (root / "text").touch()
    assert file.word_count("text")["result"] == 0


def test_checksum_covers_every_byte(root):
    content = bytes(range(256)) * 5000
    (root / "blob").write_bytes(content)
    assert file.checksum("blob")["result"] == hashlib.sha256(content).hexdigest()
    assert file.checksum("blob", "md5")["result"] == hashlib.md5(content).hexdigest()
