"""Getting a model to workers that share no disk with the driver."""

import tempfile
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

import ray

from runtime.model.folder import MANIFEST, Folder
from runtime.pipeline.engine import Engine


class ShippedModel:
    """A model folder, and any added values, in the cluster's object store. The object itself is small."""

    def __init__(self, path: str | PathLike[str], values: Mapping[str, Iterable[str]] | None = None) -> None:
        folder = Folder.open(path, "model folder")
        # The graphs of an unused device may have been deleted.
        names = [name for name in folder.manifest.checksums if (folder.path / name).exists()]
        files = {MANIFEST: (folder.path / MANIFEST).read_bytes()} | {name: folder.read(name) for name in names}
        self._stored = ray.put((files, values))

    def engine_for_actor(self) -> Engine:
        """On the GPU if Ray gave this actor one, else on as many threads as Ray gave it cores."""
        files, values = ray.get(self._stored)
        resources = ray.get_runtime_context().get_assigned_resources()
        device, threads = ("cuda", None) if resources.get("GPU") else ("cpu", max(int(resources.get("CPU", 1)), 1))
        with tempfile.TemporaryDirectory(prefix="ave-") as folder:
            for name, content in files.items():
                Path(folder, Path(name).name).write_bytes(content)
            engine = Engine.load(folder, device, threads)
        return engine.with_values(values) if values else engine
