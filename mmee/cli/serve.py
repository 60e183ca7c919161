"""mmee serve"""

import os
import signal
import sys
from argparse import Namespace
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

from mmee.cli.options import Commands, add_model_options, get_model_options
from mmee.errors import UsageError

DEFAULT_QUEUE_SIZE = 64


def _check_options(args: Namespace) -> None:
    if not all(map(find_spec, ("fastapi", "fastapi_offline", "prometheus_client", "uvicorn"))):
        raise UsageError("the service needs FastAPI: install mmee with its serve extra, as in pip install '.[serve]'")
    if not 0 <= args.port < 65536:
        raise UsageError(f"--port must be between 0 and 65535, got {args.port}")
    if args.queue_size < 1:
        raise UsageError(f"--queue-size must be at least 1, got {args.queue_size}")


def _run_serve(args: Namespace) -> int:
    _check_options(args)
    from mmee.batch.engine import load_extractor
    from mmee.io.text_files import read_text
    from mmee.service.access import TOKEN_VARIABLE, AccessPolicy
    from mmee.service.app import create_app
    from mmee.service.server import create_listener, create_server, get_listener_url, load_backbones
    from mmee.store import IncidentStore

    token = read_text(args.token_file) if args.token_file else os.environ.get(TOKEN_VARIABLE)
    policy = AccessPolicy(args.host, token and token.strip())
    model_options = get_model_options(args)
    with (
        create_listener(args.host, args.port) as listener,
        nullcontext() if args.db is None else IncidentStore.open(args.db, create=True) as store,
    ):
        print("Loading the models...", file=sys.stderr)
        extractor = load_extractor(model_options)
        load_backbones(extractor)
        app = create_app(
            extractor.pipe, policy=policy, queue_size=args.queue_size, fetch_images=args.fetch_images, store=store
        )
        server = create_server(app)
        # Uvicorn raises the signal again after its shutdown, and the default handler would skip all clean-up.
        signal.signal(signal.SIGTERM, server.handle_exit)
        print(f"The service is at {get_listener_url(listener)}/ until you press Ctrl-C.", flush=True)
        server.run([listener])
    return 0


def add_commands(commands: Commands) -> None:
    """Register `mmee serve` in `commands`."""
    parser = commands.add_parser("serve", help="extract, ingest and query over HTTP")
    parser.set_defaults(run=_run_serve)
    add_option = parser.add_argument
    add_option("--db", metavar="PATH|URL", help="the incident database, created if missing (default: extraction only)")
    add_option("--host", default="127.0.0.1", help="an address other than loopback needs a token (default: 127.0.0.1)")
    add_option("--port", type=int, default=8000, help="0 selects a free port (default: 8000)")
    add_option("--token-file", type=Path, metavar="FILE", help="holds the bearer token (default: $MMEE_TOKEN)")
    add_option("--fetch-images", action="store_true", help="download the images that requests give by public URL")
    add_option(
        "--queue-size",
        type=int,
        default=DEFAULT_QUEUE_SIZE,
        metavar="N",
        help="pending articles, above which a request gets status 429 (default: %(default)s)",
    )
    add_model_options(parser)
