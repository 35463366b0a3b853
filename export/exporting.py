"""A whole export: graphs, the choice of precision, tuning, and the folder on disk."""

import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from export.calibration import calibrate
from export.comparison import compare
from export.graphs import export_graphs
from export.quantization.sample import observe
from export.quantization.search import choose_precision, graph_variants
from export.recording import RecordingSessions
from export.rules import Rules
from runtime.catalogue.attribute_choice import MIN_CELLS
from runtime.model.configuration import Decoding
from runtime.model.folder import check_destination, write_folder
from runtime.model.profile import unchecked_notice
from runtime.model.sessions import Sessions
from runtime.pipeline.engine import Engine
from train.checkpoint import Checkpoint
from train.filling.fitting import fit_fill_model
from train.models.base import TorchSessions
from train.recipe import FillRecipe
from train.tuning import DevRun, tune


def export(
    checkpoint: Checkpoint, out: Path, values: Mapping[str, Iterable[str]], rules: Rules, report: Callable[[str], None]
) -> tuple[Decoding, int]:
    """Write a model folder. Return its decoding, and the number of answers that it was calibrated on."""
    check_destination(out, "model folder")
    network, assets, rows = checkpoint.network, checkpoint.network.assets, checkpoint.held_out.rows
    final_assets = (
        assets.with_values(checkpoint.held_out.values).with_values(checkpoint.catalogue.listed).with_values(values)
    )
    default = rules.apply(checkpoint.decoding)
    recording = RecordingSessions(TorchSessions(network))
    reference = DevRun(assets, recording, rows)

    @lru_cache(1)
    def tuned(sessions: Sessions) -> tuple[DevRun, Decoding]:
        run = DevRun(assets, sessions, rows)
        decoding = tune(run, default)
        may_swap = assets.config.reader == "questions" and rules.no_answer is None
        return run, _better_rule(run, decoding) if may_swap else decoding

    def check(sessions: Sessions) -> tuple[bool, str]:
        run, decoding = tuned(sessions)
        return compare(run.metric, reference.answers(decoding), run.answers(decoding))

    graphs = export_graphs(network)
    texts = [(row.text, list(row.labels)) for row in checkpoint.catalogue.rows if not row.is_dev]
    texts += [(row.text, [cell.attribute for cell in row.cells]) for row in rows]
    variants = graph_variants(graphs, observe(graphs, assets, texts), recording.runs, report)
    chosen = choose_precision(variants, check, report)
    decoding, answers = calibrate(*tuned(chosen.sessions))
    # With starter knowledge a catalogue may have too few cells to learn from, and `fill` then copies spans.
    cells = Counter(name for row in checkpoint.catalogue.rows for name, it in row.labels.items() if it.has_value)
    if cells and (not assets.profile.unchecked or max(cells.values()) >= MIN_CELLS):
        engine = Engine(assets, chosen.sessions, decoding)
        fill_model = fit_fill_model(engine, checkpoint.catalogue, checkpoint.catalogue.tuned_encoder, FillRecipe())
        final_assets = dataclasses.replace(final_assets, fill_model=fill_model)
        if blank := list(final_assets.unpredictable):
            report(f"The text does not tell these, so their cells will stay blank: {', '.join(blank)}.")
    if assets.profile.unchecked:
        report(unchecked_notice(assets.profile.unchecked))
    write_folder(out, "model folder", final_assets, decoding, chosen.files)
    return decoding, answers


def _better_rule(run: DevRun, tuned: Decoding) -> Decoding:
    """After a short run from a QA checkpoint, the plain rule that it came with can be well ahead of the new one."""
    if tuned.plain_rule or not tuned.abstains:
        return tuned
    plain = tune(run, replace(tuned, plain_rule=True, tau=0.0))
    standard_error = 0.5 / math.sqrt(len(run.cells))
    return plain if run.objective(plain) > run.objective(tuned) + standard_error else tuned
