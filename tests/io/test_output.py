import os
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from mmee import MmeeError
from mmee.io.output import remove_temporary_files, write_atomically


def test_concurrent_writers_never_mix_their_content(tmp_path):
    path = tmp_path / "weights"
    contents = [bytes([index]) * 1000 for index in range(8)]
    barrier = threading.Barrier(len(contents), timeout=60)

    def write_content(content):
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(content)
            barrier.wait()
            assert temporary_path.read_bytes() == content
        return path.read_bytes()

    with ThreadPoolExecutor(len(contents)) as pool:
        assert set(pool.map(write_content, contents)) <= set(contents)
    assert os.listdir(tmp_path) == ["weights"]


@pytest.mark.parametrize(
    ("error", "expected"), [(OSError(28, "No space left"), MmeeError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_failed_write_keeps_the_original_and_leaves_no_temporary_file(tmp_path, error, expected):
    path = tmp_path / "weights"
    path.write_text("old")

    def write_and_fail():
        with write_atomically(path) as temporary_path:
            temporary_path.write_text("new")
            raise error

    with pytest.raises(expected):
        write_and_fail()
    assert os.listdir(tmp_path) == ["weights"]
    assert path.read_text() == "old"


def test_write_follows_a_symlink_and_keeps_permissions(tmp_path):
    path = tmp_path / "weights"
    path.touch(0o600)
    (tmp_path / "link").symlink_to(path)
    with write_atomically(tmp_path / "link") as temporary_path:
        temporary_path.write_text("new")
    assert path.read_text() == "new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_cleanup_removes_only_the_temporary_files_of_its_path(tmp_path):
    for name in ("out[1].csv", "out[1].csv.gz"):
        with write_atomically(tmp_path / name) as temporary_path:
            pass
        temporary_path.touch()
    remove_temporary_files(tmp_path / "out[1].csv")
    assert list(tmp_path.glob(".*")) == [temporary_path]
