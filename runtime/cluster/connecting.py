"""Joining a Ray cluster, or starting one on this machine."""

import logging
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import ray

from runtime.errors import DeviceError
from runtime.pipeline.streaming import available_cores

LOCAL = "local"
_CONNECT_SECONDS = 10
# Ray's usual 128 MB would be ten minutes of work for one actor.
_BLOCK_BYTES = 1 << 17
# Even with its usage reports off, a new head node asks the clouds' metadata addresses where it runs.
# A proxy setting that is not a URL makes those requests fail before they connect to anything.
_OFFLINE = {"RAY_USAGE_STATS_ENABLED": "0", "http_proxy": "http://", "no_proxy": "localhost,127.0.0.1"}


@contextmanager
def offline() -> Iterator[None]:
    """Ray processes that are started inside send no HTTP to other hosts."""
    usual = {name: os.environ[name] for name in _OFFLINE if name in os.environ}
    os.environ.update(_OFFLINE)
    try:
        yield
    finally:
        for name in _OFFLINE:
            del os.environ[name]
        os.environ.update(usual)


@contextmanager
def connection(address: str) -> Iterator[None]:
    own: dict[str, Any] = {"num_cpus": available_cores(), "include_dashboard": False}
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        _check_reachable(address)
        with offline() if address == LOCAL else nullcontext():
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **(own if address == LOCAL else {}))
    except (OSError, OverflowError, ValueError, RuntimeError) as error:
        raise DeviceError(f"Cannot reach Ray at {address!r}: {error}") from error
    try:
        signal.signal(signal.SIGTERM, on_sigterm)
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        context = ray.data.DataContext.get_current()
        context.execution_options.preserve_order = True
        context.target_max_block_size = _BLOCK_BYTES
        context.enable_progress_bars = context.print_on_execution_start = False
        yield
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would try a wrong address for ten minutes."""
    if "://" in address:
        raise ValueError("Ray Data does not run through a client. On a node of the cluster, give auto or HOST:PORT.")
    if address not in (LOCAL, "auto"):
        host, _, port = address.rpartition(":")
        if not host or not port.isdecimal():
            raise ValueError("the address must be auto or HOST:PORT.")
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
