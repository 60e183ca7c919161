"""Connects to the user's Ray cluster, or starts a private Ray on this machine."""

import logging
import os
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

from mmee.errors import MmeeError, UsageError

_PRIVATE_ENVIRONMENT = {
    # Despite its name, this applies on Linux too. Ray then listens on loopback, and does not discover its address by
    # connecting a socket to a public name server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",  # otherwise any local user could run code as this one
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # constant, because Ray reads it once per process
}
_RAY_LOGGER_NAMES = ("ray", "ray.data", "ray.rllib")  # Ray sets their levels on import and in init()
_OBJECT_STORE_BYTES = 2**30


def check_ray_installed() -> None:
    """Raise UsageError with installation instructions if Ray is missing."""
    if find_spec("ray"):
        return
    message = "--engine ray needs Ray; install mmee with its ray extra: pip install '.[ray]'"
    if sys.version_info >= (3, 15):
        message = (
            "--engine ray needs Ray, which has no build for Python 3.15 or later; use Python 3.14 and install mmee "
            "with its ray extra (python3.14 -m pip install '.[ray]'), or omit --engine ray"
        )
    raise UsageError(message)


@contextmanager
def connect_to_ray() -> Iterator[None]:
    """Join the cluster at RAY_ADDRESS, or else start a Ray that contacts no other machine.

    Environment variables and log levels are restored on exit.
    """
    address = os.environ.get("RAY_ADDRESS") or "local"
    if address.startswith(("ray://", "http://", "https://")):
        raise UsageError(f"RAY_ADDRESS is {address}, but Ray Data needs HOST:PORT or auto, on a node of the cluster")
    is_private = address == "local"
    with ExitStack() as stack:
        stack.callback(_restore_variable, "PYTHONBREAKPOINT", os.environ.get("PYTHONBREAKPOINT"))  # init() sets it
        for logger in map(logging.getLogger, _RAY_LOGGER_NAMES):
            stack.callback(logger.setLevel, logger.level)
        stack.enter_context(_override_environment(_PRIVATE_ENVIRONMENT if is_private else {}))
        import ray  # reads the environment

        try:
            if is_private:
                _start_private_ray()
            else:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except Exception as error:  # Ray raises a bare Exception when its start times out
            raise MmeeError(f"cannot {'start Ray' if is_private else f'join Ray at {address}'}: {error}") from error
        stack.callback(ray.shutdown)
        import ray.data  # resets its logger's level

        logging.getLogger("ray.data").setLevel(logging.ERROR)
        yield


@contextmanager
def _override_environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set `variables` temporarily. Other keys are untouched, as another thread may set them meanwhile."""
    with ExitStack() as stack:
        for name, value in variables.items():
            stack.callback(_restore_variable, name, os.environ.get(name))
            os.environ[name] = value
        yield


def _restore_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def _start_private_ray() -> None:
    import ray
    from ray._private import ray_constants
    from ray._private.node import Node

    if ray_constants.ENABLE_RAY_CLUSTER:
        raise UsageError(
            "Ray was imported before mmee could restrict it to loopback; start it yourself and set RAY_ADDRESS"
        )
    # Even without the dashboard and usage statistics, Ray's API server queries three cloud metadata addresses. No
    # setting disables that, and mmee does not need the server. If Ray renames the method, this raises before init().
    start_api_server = Node.start_api_server
    Node.start_api_server = lambda *_, **__: None  # type: ignore[method-assign]
    try:
        ray.init(
            "local",
            include_dashboard=False,
            resources={"TPU": 0},  # a detected TPU is looked up at Google's metadata address
            object_store_memory=_OBJECT_STORE_BYTES,
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
    finally:
        Node.start_api_server = start_api_server  # type: ignore[method-assign]
