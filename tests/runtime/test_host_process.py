"""The library inside another program's process."""

from tests.helpers import run_python

STATE_CHECK = """
import csv, logging, os, sys, warnings

def read_state():
    levels = {name: logging.getLogger(name).level for name in ("", "mmee", "penman", "urllib3", "trafilatura", "PIL")}
    return list(warnings.filters), dict(os.environ), levels, csv.field_size_limit()

initial_state = read_state()
from concurrent.futures import ThreadPoolExecutor
from mmee import Extractor, Ontology
from mmee.io import read_documents

directory, image = sys.argv[1:]
extractor = Extractor.load(preset="fast")
documents = [*read_documents(directory), {"text": "ตำรวจจับกุมชายสองคน ที่กรุงเทพ"}, *[{"images": [image]}] * 4]
with ThreadPoolExecutor(4) as pool:
    results = list(pool.map(extractor, documents))
assert all(result.status == "ok" for result in results), results
results[0]._repr_html_()
flood = {"description": "A flood.", "pictures": [f"a flood in {directory}"], "roles": {"Place": directory}}
extractor.with_ontology(Ontology(name="floods", types={"Flood": flood} | extractor.ontology.types))({"images": [image]})
for initial, final in zip(initial_state, read_state()):
    assert initial == final, [item for item in final if item not in initial]
"""

WORKERS = """
import multiprocessing, sys
import torch
from mmee import Extractor

def list_types(extractor):
    result = (extractor or Extractor.load(preset="fast"))({"text": "Police held two men.", "images": [sys.argv[1]]})
    return [event.type for event in result.events]

def list_inherited_types():
    return list_types(inherited)

if __name__ == "__main__":
    torch.set_num_threads(2)
    torch.ones(10**6).sum()  # starts OpenMP's threads, which a fork does not inherit
    inherited = Extractor.load(preset="fast")
    print(list_types(inherited))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply_async(list_inherited_types).get(300))
        print(pool.apply_async(list_types, [None]).get(300))
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply_async(list_types, [inherited.with_ontology(sys.argv[2])]).get(300))
"""


def test_importing_and_calling_change_no_process_state_and_emit_no_warning(tmp_path, protest_image_path):
    text = "Police arrested two men in Lyon on Monday, after a long search of the docks and the streets near them."
    (tmp_path / "page.html").write_text(f"<html><body><article><h1>Arrests</h1><p>{text}</p></article></body></html>")
    (tmp_path / "table.csv").write_text(f'text\n"{text}"\n')
    (tmp_path / "notes.md").write_text(f"---\ntitle: Arrests\n---\n{text}")
    (tmp_path / "graph.amr").write_text("# ::snt Police arrested men.\n(a / arrest-01)\n")
    item = f"<item><title>Arrests</title><description>{text}</description></item>"
    (tmp_path / "feed.rss").write_text(f'<rss version="2.0"><channel>{item}</channel></rss>')
    process = run_python("-W", "error", "-c", STATE_CHECK, tmp_path, protest_image_path)
    assert process.stderr == ""


def test_forked_and_spawned_workers_extract_events(tmp_path, protest_image_path):
    (tmp_path / "workers.py").write_text(WORKERS)
    (tmp_path / "arrests.yaml").write_text("name: arrests\npick: [Justice.Arrest-Jail]\n")
    lines = run_python(tmp_path / "workers.py", protest_image_path, tmp_path / "arrests.yaml").stdout.splitlines()
    assert lines == [*["['Justice.Arrest-Jail', 'Conflict.Demonstrate']"] * 3, "['Justice.Arrest-Jail']"]
