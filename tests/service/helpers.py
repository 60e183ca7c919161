"""Runs the service on loopback, around a `pipe` whose progress a test controls."""

from base64 import b64encode
from contextlib import contextmanager
from io import BytesIO
from threading import Event, Thread
from time import monotonic, sleep

import httpx
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from mmee import Result
from mmee.io.validation import load_document
from mmee.service.access import AccessPolicy
from mmee.service.app import create_app
from mmee.service.server import create_listener, create_server, get_listener_url

TIMEOUT_SECONDS = 60


class GatedPipe:
    """Validates documents and decodes their images as an extractor does. A text in `labelled_results` gets events."""

    def __init__(self, *labelled_results):
        self.labels = {result.text: result.model_dump(include={"events", "entities"}) for result in labelled_results}
        self.batches = []
        self.is_open = Event()
        self.is_open.set()

    def __call__(self, documents):
        documents = list(documents)
        self.batches.append([document.text for document in documents])
        self.is_open.wait(TIMEOUT_SECONDS)
        if any(document.text == "raise" for document in documents):
            raise RuntimeError("the pipe failed")
        for number, document in enumerate(documents, 1):
            loaded = load_document(document, number)
            images = list(map(loaded.with_image_metadata, loaded.document.images))
            status = "partial" if loaded.problems else "ok"
            labels = self.labels.get(document.text, {})
            yield Result.from_document(
                loaded.document, images=images, status=status, problems=loaded.problems, **labels
            )


@contextmanager
def run_service(pipe, token=None, queue_size=64, **options):
    """Yield a client of the service, with the uvicorn server as `client.server`."""
    app = create_app(pipe, policy=AccessPolicy(token=token), queue_size=queue_size, **options)
    server = create_server(app)
    with create_listener("127.0.0.1", 0) as listener:
        url = get_listener_url(listener)
        thread = Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=TIMEOUT_SECONDS, trust_env=False) as client:
                client.server = server
                yield client
        finally:
            server.should_exit = True
            thread.join()


def wait_until(predicate):
    deadline = monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert monotonic() < deadline
        sleep(0.01)


def get_metric(client, name, **labels):
    samples = (
        sample for family in text_string_to_metric_families(client.get("/metrics").text) for sample in family.samples
    )
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def encode_image(content):
    return {"url": f"data:image/png;base64,{b64encode(content).decode()}"}


def create_png(width, height):
    buffer = BytesIO()
    Image.new("1", (width, height)).save(buffer, "PNG")
    return buffer.getvalue()
