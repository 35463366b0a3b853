"""ave-export"""

import argparse
import logging
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from runtime.catalogue.values import read_values
from runtime.commands import shell
from runtime.sessions import import_onnxruntime


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ave-export", description="Turn a checkpoint into a model folder.")
    parser.add_argument("checkpoint", type=Path, metavar="CHECKPOINT", help="the folder that ave-train wrote")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL", help="the folder to write")
    parser.add_argument("--values", metavar="FILE", help="more known values of the attributes")
    return shell.run(parser, _export, argv)


def _export(arguments: argparse.Namespace) -> None:
    export_with_report(arguments.checkpoint, arguments.out, read_values(arguments.values) if arguments.values else {})


def export_with_report(checkpoint: Path, out: Path, values: Mapping[str, Iterable[str]]) -> None:
    import_onnxruntime()
    from export.calibration import MIN_ANSWERS
    from export.exporting import Comparison, export
    from train.checkpoint import Checkpoint

    def show(comparison: Comparison) -> None:
        print(
            f"{comparison.precision}: {comparison.agreement:.1f}% agreement with PyTorch; dev F1 "
            f"{comparison.exported_f1:.2f}, PyTorch {comparison.pytorch_f1:.2f}"
            f"{'' if comparison.acceptable else '. Too far off.'}",
            flush=True,
        )

    # The exporter and the quantiser give advice on their own use, which is not the user's to act on.
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            exported = export(Checkpoint.load(checkpoint), out, values, show)
    finally:
        logging.disable(logging.NOTSET)
    print(f"Tuned on the exported graph: alpha {exported.decoding.alpha:g}, tau {exported.decoding.tau:g}.")
    if exported.calibration_answers < MIN_ANSWERS:
        print(
            f"Too little data to calibrate: {exported.calibration_answers} held-out answers, and it takes "
            f"{MIN_ANSWERS}. Confidences rank the answers, but do not read them as probabilities."
        )
    print(f"Wrote {out}.")
