"""`ave-extract --ray`: a task beside the driver reads a file, actors extract, and the driver alone writes.

So the output is that of one process, each row is written once whatever is retried, and no disk is shared.
"""

import pickle
from collections.abc import Iterator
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
from runtime.engine import Found, Wish
from runtime.errors import DeviceError
from runtime.schema import Schema

_ROWS_PER_ITEM = 64


@dataclass(frozen=True)
class Reading:
    """All that it takes to read a file's jobs again in another process."""

    path: Path
    choice: ColumnChoice
    schema: Schema
    policy: Policy

    def blocks(self) -> Iterator[Any]:
        with open_table(self.path, self.choice.hints) as table:
            requests = map(Requests(self.schema, find_layout(table, self.choice), self.policy, _ignore), table.rows())
            while jobs := [request.job for request in islice(requests, _ROWS_PER_ITEM)]:
                # Arrow's strings cannot hold all of Python's.
                yield pyarrow.table({"item": [pickle.dumps(jobs)]})


def find_on_cluster(
    reading: Reading, model: ShippedModel, wish: Wish, on_gpus: bool, most: int | None
) -> Iterator[Found]:
    """The answers to each row of a file, in order, from an actor on each core or GPU, up to `most`."""
    resource = "GPU" if on_gpus else "CPU"
    if not (size := int(ray.cluster_resources().get(resource, 0))):
        raise DeviceError(f"The Ray cluster has no {resource}.")
    size = min(size, most or size)
    results = ray.data.read_datasource(_Source(reading), num_cpus=0, override_num_blocks=1).map_batches(
        _Actor,
        fn_constructor_args=(model, wish),
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=size, max_size=size),
        num_cpus=1,
        num_gpus=int(on_gpus),
    )
    try:
        for batch in results.iter_batches(batch_size=None, batch_format="pyarrow"):
            for item in batch["item"].to_pylist():
                yield from pickle.loads(item)
    except RayError as error:
        raise DeviceError(f"The Ray job failed: {str(error).strip().splitlines()[-1]}") from error


class _Source(ray.data.Datasource):
    def __init__(self, reading: Reading) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._reading = reading

    @property
    def supports_distributed_reads(self) -> bool:
        return False

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, parallelism: int, *_: Any, **__: Any) -> list[ray.data.ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, exec_stats=None, input_files=None)
        return [ray.data.ReadTask(self._reading.blocks, unknown)]


class _Actor:
    def __init__(self, model: ShippedModel, wish: Wish) -> None:
        self._extractor = model.load_for_actor()
        self._wish = wish

    def __call__(self, batch: Any) -> Any:
        jobs = [job for item in batch["item"].to_pylist() for job in pickle.loads(item)]
        return pyarrow.table({"item": [pickle.dumps(list(self._extractor.stream(jobs, self._wish)))]})


def _ignore(notice: str) -> None:
    """The driver reads the same rows, and gives the notices."""
