"""The int8 graphs on the CPU."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from runtime.errors import ModelError
from runtime.model.sessions.base import (
    Feeds,
    OnnxSessions,
    Source,
    graph_file,
    import_onnxruntime,
    session_options,
)
from runtime.model.sessions.idle_cores import ThreadedCopy
from runtime.pausing import pause

TAKES_BATCHES = "ave.takes_batches"
"""In the metadata of an encoder that gives a text the same output in any batch of one padded length."""


class CpuSessions(OnnxSessions):
    batch_tokens = 512
    pad_to_multiple_of = 4

    def __init__(self, sessions: dict[str, Any], source: Source) -> None:
        super().__init__(sessions, source)
        self.one_by_one = {
            name
            for name, session in sessions.items()
            if "ids" in self._inputs[name] and TAKES_BATCHES not in session.get_modelmeta().custom_metadata_map
        }
        # The graphs of the `once` reader take too little time to share among threads.
        self._threaded = ThreadedCopy(lambda threads: cpu_session(source(graph_file("cpu", "pair")), threads))

    @classmethod
    def open(cls, names: Sequence[str], source: Source) -> Self:
        return cls({name: cpu_session(source(graph_file("cpu", name))) for name in names}, source)

    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]:
        pause()
        if name != "pair":
            return self._run(self.graphs[name], name, feeds)
        with self._threaded.if_idle() as threaded:
            return self._run(threaded or self.graphs[name], name, feeds)

    def _run(self, session: Any, name: str, feeds: Feeds) -> NDArray[np.float32]:
        keys = self._inputs[name]
        if name not in self.one_by_one:
            output: NDArray[np.float32] = session.run(["output"], {key: feeds[key] for key in keys})[0]
            return output
        # Older folders and quantised imports have dynamic int8, with one scale for a whole run. Each text runs alone
        # and unpadded, so others cannot change it.
        outputs = []
        for row, length in enumerate(feeds["lengths"].tolist()):
            alone = {
                key: feeds[key][row : row + 1] if key == "lengths" else feeds[key][row : row + 1, :length]
                for key in keys
            }
            outputs.append(session.run(["output"], alone)[0][0])
        output = np.zeros((*feeds["ids"].shape, outputs[0].shape[1]), dtype=np.float32)
        for row, found in enumerate(outputs):
            output[row, : len(found)] = found
        return output


def cpu_session(graph: str | bytes, threads: int = 1) -> Any:
    onnxruntime = import_onnxruntime()
    options = session_options()
    options.intra_op_num_threads = threads
    # Between the operators of a run the threads wait actively, as waking them would take too long. Then they sleep.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A shared arena moves buffers between the cores' caches, while malloc keeps each thread's buffers apart.
    options.enable_cpu_mem_arena = False
    # glibc would return the buffers to the system after each layer, and faulting them in again can take two fifths of
    # a run. It stops once it has seen a larger block freed (the dynamic threshold in mallopt(3), at most 32 MiB).
    np.empty(31 * 2**20, dtype=np.uint8)
    try:
        return onnxruntime.InferenceSession(
            graph,
            options,
            providers=["CPUExecutionProvider"],
            enable_fallback=False,
            # On the CPU the fused operator takes several times as long as an addition and a normalisation.
            disabled_optimizers={"SkipLayerNormFusion"},
        )
    except Exception as error:  # ONNX Runtime's errors have no common base class.
        raise ModelError(f"ONNX Runtime {onnxruntime.__version__} cannot load the graph: {error}") from error
