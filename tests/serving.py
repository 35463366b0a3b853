"""A real server in a process of its own, on loopback."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, line, port, key=None):
        self.port, self.url = port, f"http://127.0.0.1:{port}"
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        environment = {name: value for name, value in os.environ.items() if name != "AVE_API_KEY"}
        environment |= {"AVE_API_KEY": key} if key else {}
        self.process = subprocess.Popen(list(map(str, line)), stdout=self._log, stderr=self._log, env=environment)
        self.client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)

    def __enter__(self):
        while self.process.poll() is None:
            try:
                self.client.get("/health")
                return self
            except httpx.TransportError:
                time.sleep(0.05)
        raise AssertionError(self.log)

    def __exit__(self, *_):
        self.client.close()
        self.process.kill()
        self.process.wait()
        self._log.close()

    @property
    def log(self):
        return os.pread(self._log.fileno(), 1 << 20, 0).decode()

    def stop(self, number):
        self.process.send_signal(number)
        return self.process.wait(60)


def ave_serve(model, *options, key=None):
    port = free_port()
    return Server([Path(sys.executable).with_name("ave-serve"), model, "--port", port, *options], port, key)
