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
from runtime.pausing import pause

TAKES_BATCHES = "ave.takes_batches"
"""In the metadata of an encoder that gives a text the same output in any batch of one padded length."""


class CpuSessions(OnnxSessions):
    batch_tokens = 256
    pad_to_multiple_of = 4

    def __init__(self, sessions: dict[str, Any], source: Source) -> None:
        super().__init__(sessions, source)
        self.one_by_one = {
            name
            for name, session in sessions.items()
            if "ids" in self._inputs[name] and TAKES_BATCHES not in session.get_modelmeta().custom_metadata_map
        }

    @classmethod
    def open(cls, names: Sequence[str], source: Source) -> Self:
        return cls({name: cpu_session(source(graph_file("cpu", name))) for name in names}, source)

    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]:
        pause()
        session, keys = self.graphs[name], self._inputs[name]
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


def cpu_session(graph: str | bytes) -> Any:
    onnxruntime = import_onnxruntime()
    options = session_options()
    # A shared arena moves buffers between the cores' caches, while malloc keeps each thread's buffers apart.
    options.enable_cpu_mem_arena = False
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
