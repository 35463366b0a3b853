"""`ave-extract --ray`: a task beside the driver reads the files, actors extract, and the driver alone writes.

So the output is that of one process, each row is written once whatever is retried, and no disk is shared.
"""

import contextlib
import pickle
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow
import ray
from ray.data.block import BlockMetadata
from ray.exceptions import RayError

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats import open_table
from runtime.catalogue.layouts import find_layout
from runtime.catalogue.requests import Policy, Requests
from runtime.cluster.shipping import ShippedModel
from runtime.errors import AveError, DeviceError
from runtime.pipeline.jobs import Job, Result
from runtime.schema import Schema

_ROWS_PER_ITEM = 64


@dataclass(frozen=True)
class JobSource:
    """All that it takes to read the files' jobs again in another process."""

    files: Mapping[int, tuple[Path, Policy]]
    choice: ColumnChoice
    schema: Schema

    def blocks(self) -> Iterator[Any]:
        for number, (path, policy) in self.files.items():
            # The driver reads the same rows, and gives the notices and the errors.
            with contextlib.suppress(AveError, OSError), open_table(path, self.choice.hints) as table:
                requests = Requests(self.schema, find_layout(table, self.choice), policy, lambda _: None)
                jobs = (requests(row).job for row in table.rows())
                while some := list(islice(jobs, _ROWS_PER_ITEM)):
                    yield _block([(number, requests.task, some)])


class ClusterRun:
    """One pool of actors, one on each core or GPU, for all the files. The files must be asked for in order."""

    def __init__(self, source: JobSource, model: ShippedModel, on_gpus: bool, max_actors: int | None) -> None:
        resource = "GPU" if on_gpus else "CPU"
        if not (size := int(ray.cluster_resources().get(resource, 0))):
            raise DeviceError(f"The Ray cluster has no {resource}.")
        size = min(size, max_actors or size)
        results = ray.data.read_datasource(_Source(source), num_cpus=0, override_num_blocks=1).map_batches(
            _Actor,
            fn_constructor_args=(model,),
            batch_size=None,
            batch_format="pyarrow",
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=size, max_size=size),
            num_cpus=1,
            num_gpus=int(on_gpus),
        )
        batches = results.iter_batches(batch_size=None, batch_format="pyarrow")
        self._items = (item for batch in batches for item in _items(batch))

    def results(self, number: int, jobs: Iterator[Job]) -> Iterator[Result]:
        """The answers to the jobs of one file, as the driver has read them."""
        while some := list(islice(jobs, _ROWS_PER_ITEM)):
            try:
                item = next((item for item in self._items if item[0] >= number), None)
            except RayError as error:
                raise DeviceError(f"The Ray job failed: {str(error).strip().splitlines()[-1]}") from error
            if item is None or item[:2] != (number, _checksum(some)):
                raise DeviceError("An input file changed while it was being read.")
            yield from item[2]


class _Source(ray.data.Datasource):
    def __init__(self, source: JobSource) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._source = source

    @property
    def supports_distributed_reads(self) -> bool:
        return False

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, parallelism: int, *_: Any, **__: Any) -> list[ray.data.ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, exec_stats=None, input_files=None)
        return [ray.data.ReadTask(self._source.blocks, unknown)]


class _Actor:
    def __init__(self, model: ShippedModel) -> None:
        self._engine = model.engine_for_actor()

    def __call__(self, batch: Any) -> Any:
        items = _items(batch)
        return _block((number, _checksum(jobs), list(self._engine.stream(jobs, task))) for number, task, jobs in items)


def _block(items: Iterable[tuple[Any, ...]]) -> Any:
    # Arrow's strings cannot hold all of Python's.
    return pyarrow.table({"item": [pickle.dumps(item) for item in items]})


def _items(block: Any) -> list[tuple[Any, ...]]:
    return [pickle.loads(item) for item in block["item"].to_pylist()]


def _checksum(jobs: Sequence[Job]) -> int:
    return zlib.crc32(ascii([job.text for job in jobs]).encode())
