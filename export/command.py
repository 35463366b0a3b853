"""ave-export"""

import argparse
import logging
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import get_args

from export.rules import OWN_RULES, NoAnswer, Rules, SpanScore
from runtime.catalogue.values import Values, read_values
from runtime.commands import shell
from runtime.errors import ModelError
from runtime.model.folder import MANIFEST
from runtime.model.sessions import import_onnxruntime
from train.command import quieten_transformers

_show = partial(print, flush=True)
# "owner/model", or one of the hub's old names with no owner, which all have hyphens.
_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+|\w[\w.]*(-[\w.]+)+")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="ave-export", description="Turn a checkpoint, or a Hugging Face model for questions, into a model folder."
    )
    add = parser.add_argument
    add(
        "source",
        metavar="CHECKPOINT_OR_HUB_NAME",
        help="the folder that ave-train wrote; or an extractive QA model, by name, folder or Optimum ONNX folder",
    )
    add("--out", type=Path, required=True, metavar="MODEL", help="the folder to write")
    add("--values", metavar="FILE", help="more known values of the attributes")
    add("--encoding", metavar="NAME", help="of the --values file, if it is not Unicode")
    add("--span-score", choices=get_args(SpanScore), help="default: dt, if the model was trained for it")
    add("--no-answer", choices=get_args(NoAnswer), help="the rule for it (default: the one that the model learned)")
    add("--verbose", action="store_true", help="also print the decoding's tuned parameters")
    return shell.run(parser, _export, argv)


def _export(arguments: argparse.Namespace) -> None:
    values = read_values(arguments.values, arguments.encoding) if arguments.values else {}
    rules = Rules(arguments.span_score, arguments.no_answer)
    export_source(arguments.source, arguments.out, values, rules, _show, arguments.verbose)


def export_source(
    source: str, out: Path, values: Values, rules: Rules, log: Callable[[str], None], verbose: bool = False
) -> None:
    """Export a checkpoint, or import a Hugging Face model by its folder or name."""
    path = Path(source)
    if (path / MANIFEST).exists():
        export_with_report(path, out, values, rules, verbose, log)
    elif path.exists() and not (path / "config.json").exists():
        raise ModelError(f"{path} is not a checkpoint or a Hugging Face model: it has no {MANIFEST} or config.json.")
    elif path.exists():
        _import_with_report(source, out, values, rules, log)
    elif not _HUB_NAME.fullmatch(source):
        raise ModelError(f"{path} is not a checkpoint: there is no such folder.{_similar_folder(path)}")
    else:
        try:
            _import_with_report(source, out, values, rules, log)
        except ModelError as error:
            if not isinstance(error.__cause__, OSError):
                raise
            reason = str(error.__cause__).partition("\n")[0]
            raise ModelError(
                f"There is no folder {path}, and no model of that name could be fetched from Hugging Face."
                f"{_similar_folder(path)} The hub's reason: {reason}"
            ) from error


def _similar_folder(path: Path) -> str:
    checkpoints = [manifest.parent.name for manifest in path.parent.glob(f"*/{MANIFEST}")]
    return "".join(f" Did you mean {path.parent / name}?" for name in get_close_matches(path.name, checkpoints, n=1))


def export_with_report(
    checkpoint: Path,
    out: Path,
    values: Values,
    rules: Rules = OWN_RULES,
    verbose: bool = False,
    log: Callable[[str], None] = _show,
) -> None:
    with _quiet_libraries():
        from export.calibration import MIN_ANSWERS
        from export.exporting import export
        from train.checkpoint import Checkpoint

        loaded = Checkpoint.load(checkpoint)
        decoding, answers = export(loaded, out, values, rules, log)
    if verbose:
        threshold = f"tau {decoding.tau:g}" if decoding.abstains else "and it always answers"
        log(f"Tuned on the exported graph: alpha {decoding.alpha:g}, {threshold}.")
    if answers < MIN_ANSWERS and (answers or not loaded.network.assets.profile.unchecked):
        log(
            f"Only {answers} held-out spans were left to calibrate `extract`, so read its confidences as rough. "
            "Those of filled cells are cross-validated on all products."
        )
    log(f"Wrote {out}.")


def _import_with_report(name: str, out: Path, values: Values, rules: Rules, log: Callable[[str], None]) -> None:
    with _quiet_libraries():
        from export.importing.importing import import_model

        decoding = import_model(name, out, values, rules, log)
    if decoding.abstains:
        log('It can say "no answer". To make it always answer, export with --no-answer never.')
    else:
        log('It always answers. If it did learn to say "no answer", export with --no-answer plain.')
    log(f"Confidences are the model's own probabilities, not calibrated.\nWrote {out}.")


@contextmanager
def _quiet_libraries() -> Iterator[None]:
    """The exporter and the quantiser give advice on their own use, which is not the user's to act on."""
    import_onnxruntime()
    quieten_transformers()
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
