"""Load a model folder on the stub GPU and use it. The last line that it prints says what happened, as JSON."""

import json
import re
import sys
import tempfile
from pathlib import Path

from runtime import DeviceError, Extractor
from runtime.model.sessions import base, cuda

with tempfile.TemporaryDirectory() as folder:
    placed = []

    def saving_options():
        options = base.session_options()
        placed.append(Path(folder, f"{len(placed)}.onnx"))
        options.optimized_model_filepath = str(placed[-1])
        return options

    cuda.session_options = saving_options
    extractor = Extractor.load(sys.argv[1])
    found = {"auto": extractor.device, "error": ""}
    if extractor.device == "cuda":
        list(extractor.extract_many(["Navy", "Hollis Loafer, Navy, Size 8"], ["Color"]))
        # ONNX Runtime adds these operators where a tensor crosses between the providers.
        found["copies"] = sum(len(re.findall(rb"Memcpy(?:To|From)Host", path.read_bytes())) for path in placed)
    else:
        try:
            Extractor.load(sys.argv[1], "cuda")
        except DeviceError as error:
            found["error"] = str(error)
print(json.dumps(found))
