import pytest

from mmee.io import read_documents


@pytest.fixture
def read_content(tmp_path):
    """Writes `content` to the file `name` and returns the items that are read from it."""

    def write_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(tmp_path / name, **options))

    return write_and_read
