"""Downloads from a loopback server that imitates the Hugging Face hub."""

import hashlib
import json
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest

from mmee import ModelError
from mmee.backbones import get_detector_backbone, get_text_backbone, hub
from mmee.cli import main
from mmee.config import Checkpoint, TextConfig, VisionConfig

CHECKPOINT = Checkpoint(name="example/model", revision="0" * 40)
CONTENT = json.dumps({"width": 8}).encode()


class HubHandler(BaseHTTPRequestHandler):
    def send_headers(self, status):
        self.send_response(status)
        self.send_header("X-Repo-Commit", CHECKPOINT.revision)
        self.send_header("ETag", f'"{hashlib.sha256(CONTENT).hexdigest()}"')
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_HEAD(self):
        self.send_headers(200)

    def do_GET(self):
        self.send_headers(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.wfile.write(CONTENT)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.statuses = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        download = partial(huggingface_hub.hf_hub_download, endpoint=endpoint, cache_dir=tmp_path, token=False)
        monkeypatch.setattr(hub, "hf_hub_download", download)
        monkeypatch.setattr(hub, "try_to_load_from_cache", partial(hub.try_to_load_from_cache, cache_dir=tmp_path))
        monkeypatch.setattr(hub, "RETRY_DELAYS_SECONDS", (0, 0))
        yield server
        server.shutdown()


@pytest.fixture
def files(server):
    return hub.CheckpointFiles(CHECKPOINT, "weights.json", ["config.json"])


def test_a_503_is_retried(server, files):
    server.statuses = [503, 503]
    assert files.read_json("config.json") == {"width": 8}


@pytest.mark.parametrize(("statuses", "unused_count"), [([503] * 4, 1), ([403, 200], 1)])
def test_a_persistent_failure_names_the_checkpoint_and_the_file(server, files, statuses, unused_count):
    server.statuses = list(statuses)
    with pytest.raises(ModelError, match=rf"(?s)example/model: cannot download config.json.*{statuses[0]}"):
        files.fetch_file("config.json")
    assert len(server.statuses) == unused_count


def test_a_corrupt_file_is_named_and_a_download_repairs_it(files):
    path = files.fetch_file("config.json")
    path.write_bytes(CONTENT[:-1])
    with pytest.raises(ModelError, match=rf"{path}: cannot read this cached file.*mmee download"):
        files.read_json("config.json")
    path.write_bytes(CONTENT.replace(b"8", b"9"))
    with pytest.raises(ModelError, match="does not match its hash"):
        files.verify_file("config.json")
    assert [path.name for path in files.download_all()] == ["config.json", "weights.json"]
    assert files.read_json("config.json") == {"width": 8}


def test_corrupt_weights_and_tokenizers_are_named(files):
    with pytest.raises(ModelError, match=r"weights\.json: cannot read"):
        files.map_tensor("weight")
    with pytest.raises(ModelError, match=r"tokenizer\.json: cannot read"):
        files.read_tokenizer()


def test_mmee_download_fetches_the_files_of_user_defined_image_types(capsys, monkeypatch):
    fetched = []
    fetch_file = hub.CheckpointFiles.fetch_file
    monkeypatch.setattr(hub.CheckpointFiles, "fetch_file", lambda *args: fetched.append(args) or fetch_file(*args))
    assert main(["download"]) == 0
    assert "offline" in capsys.readouterr().out
    downloaded = {(files.checkpoint, filename) for files, filename in fetched}
    fetched.clear()
    get_detector_backbone(VisionConfig()).embed_queries(["a fire engine"])
    assert {(files.checkpoint, filename) for files, filename in fetched} <= downloaded
    assert (VisionConfig().detector, "merges.txt") in downloaded


def test_an_unknown_architecture_is_an_error():
    with pytest.raises(ModelError, match="unknown backbone architecture 'hub'"):
        get_text_backbone(TextConfig(encoder_architecture="hub"))
