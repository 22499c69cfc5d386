"""The atomic writer."""

import sys

import pytest

from graphlore.util.files import atomic_write, replace_file


def test_an_interrupted_write_keeps_the_old_file_and_leaves_no_draft(tmp_path):
    path = tmp_path / "folder" / "file"
    replace_file(path, b"old", parents=True)
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"new")
        assert len(list(path.parent.glob(".*.draft"))) == 1
        raise KeyboardInterrupt
    assert [each.read_bytes() for each in path.parent.iterdir()] == [b"old"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize("durably", [True, False])
def test_the_file_and_its_new_folders_are_private(tmp_path, durably):
    path = tmp_path / "a" / "b" / ("x" * 255)
    replace_file(path, b"new", durably=durably, parents=True)
    assert path.read_bytes() == b"new"
    modes = [each.stat().st_mode & 0o777 for each in (path, *path.parents[:2])]
    assert modes == [0o600, 0o700, 0o700]
