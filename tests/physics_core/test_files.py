import errno
import os
import sys

import pytest
from kiln.physics_core import files
from kiln.physics_core.errors import KilnError


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "scène.blend"
    path.write_bytes(b"old")
    return path


def assert_untouched(path):
    assert path.read_bytes() == b"old"
    assert list(path.parent.iterdir()) == [path]


def test_a_full_disk_leaves_the_old_file(old):
    with pytest.raises(KilnError, match="scène.blend.*disk is full"), files.replacing(old) as draft:
        draft.write_bytes(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert_untouched(old)


def test_an_interruption_leaves_the_old_file(old):
    with pytest.raises(KeyboardInterrupt), files.replacing(old) as draft:
        draft.write_bytes(b"half")
        raise KeyboardInterrupt
    assert_untouched(old)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links and file modes")
def test_a_link_and_a_mode_are_kept(old):
    link = old.with_name("link")
    link.symlink_to(old)
    old.chmod(0o640)
    files.write_bytes(link, b"new")
    assert link.is_symlink() and old.read_bytes() == b"new"
    assert old.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("name, cause", [("no/file", "folder does not exist"), (".", "a folder")])
def test_a_path_that_cannot_be_a_file_is_refused(tmp_path, name, cause):
    with pytest.raises(KilnError, match=cause):
        files.write_bytes(tmp_path / name, b"")


def test_reading_refuses_a_missing_file_and_one_past_the_limit(old):
    assert files.read_bytes(old, 3) == b"old"
    with pytest.raises(KilnError, match="has 3 bytes; the limit is 2"):
        files.read_bytes(old, 2)
    with pytest.raises(KilnError, match="gone.*no such file"):
        files.read_bytes(old.with_name("gone"), 3)
