"""mmee demo"""

import sys
from argparse import Namespace
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import mmee
from mmee.cli.options import Commands, add_model_options, get_model_options
from mmee.errors import UsageError


def _import_server_module() -> ModuleType:
    """The wheel installs demo/ as `mmee.demo`. In a checkout it is beside the package, and gets the same name."""
    if not find_spec("mmee.demo"):
        spec = spec_from_file_location("mmee.demo", Path(mmee.__file__).parent.parent / "demo" / "__init__.py")
        assert spec
        sys.modules[spec.name] = module_from_spec(spec)
    return import_module("mmee.demo.server")


def _run_demo(args: Namespace) -> int:
    if not find_spec("gradio"):
        raise UsageError("the demo needs Gradio: install mmee with its demo extra, as in pip install '.[demo]'")
    if args.port is not None and not 0 < args.port < 65536:
        raise UsageError(f"--port must be between 1 and 65535, got {args.port}")
    model_options = get_model_options(args)
    server_module = _import_server_module()
    with server_module.create_listener(args.port) as listener:
        print("Loading the models...", file=sys.stderr)
        server = server_module.create_server(mmee.Extractor.load(**model_options))
        print("The demo is at http://{}:{}/ until you press Ctrl-C.".format(*listener.getsockname()), flush=True)
        server.run([listener])
    return 0


def add_commands(commands: Commands) -> None:
    """Register `mmee demo` in `commands`."""
    parser = commands.add_parser("demo", help="try the extractor in a browser")
    parser.set_defaults(run=_run_demo)
    parser.add_argument("--port", type=int, help="on 127.0.0.1 (default: 7860, or a free port if that is in use)")
    add_model_options(parser)
