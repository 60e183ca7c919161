from pathlib import Path

import pytest
from hypothesis import settings

from mmee.io import read_documents

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def repository_root():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def protest_image_path(repository_root):
    return repository_root / "demo" / "example" / "march.png"


@pytest.fixture(scope="session")
def example_document(repository_root):
    [document] = read_documents(repository_root / "demo" / "example" / "article.jsonl")
    return document


@pytest.fixture(scope="session")
def extractor():
    from mmee import Extractor

    return Extractor.load()
