"""Both readers on 1 to 1,000 attributes, on titles and long descriptions, and their training steps. One core."""

import argparse
import time
from pathlib import Path

import torch

from benchmarks.peers.bench import FAST, PAIR, Bench
from benchmarks.public_sets import VALIDATE_HELP, read_test, read_training
from runtime import Extractor
from runtime.model.configuration import Decoding
from runtime.pipeline.engine import Engine
from runtime.tabulating import format_table
from runtime.text.document import Text
from train.command import quieten_transformers
from train.data.dataset import build_dataset
from train.data.sampler import ProductSampler
from train.models import NETWORKS
from train.models.assets import product_assets
from train.models.encoder import load_pretrained
from train.recipe import make_recipe
from train.trainer import Report, Trainer

COUNTS = (1, 10, 100, 1000)
_STEPS = 16


def milliseconds(engine: Engine, texts: list[Text], count: int) -> float:
    """For each text. Attributes beyond the model's own have invented names."""
    extractor = Extractor(engine)
    names = [*extractor.attributes, *(f"feature {number}" for number in range(count))][:count]
    if engine.assets.config.reader == "once":
        extractor.extract("This fills the cache of queries.", names)
    started = time.process_time()
    done = sum(1 for _ in extractor.extract_many(texts, names))
    return 1000 * (time.process_time() - started) / done


def training(data: Path, reader: str) -> list[str | float]:
    recipe, dataset = make_recipe(reader=reader), build_dataset(read_training(data, "oa-mine"))
    pretrained = load_pretrained(recipe.encoder)
    network = NETWORKS[recipe.reader](pretrained.encoder, product_assets(dataset, pretrained, recipe))
    sampler, times = ProductSampler(dataset, network.assets, recipe, network.split), []

    def note(_: Report) -> None:
        times.append(time.process_time())
        if len(times) > _STEPS:
            raise StopIteration

    try:
        Trainer(network, sampler, recipe, Decoding()).run(note)
    except StopIteration:
        step = (times[-1] - times[0]) / _STEPS
    return [reader, 1000 * step, len(dataset.train) / len(sampler.batches(0)) / step]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--validate", action="store_true", help=VALIDATE_HELP)
    given = parser.parse_args()
    quieten_transformers()
    torch.set_num_threads(1)

    bench = Bench(given.data, given.runs, validate=given.validate)
    titles, descriptions = (
        [it.text for it in read_test(given.data, name, given.validate)] for name in ("oa-mine", "wdc-pave")
    )
    once, pair = (Engine.load(bench.model(name), "cpu", threads=1) for name in (FAST, PAIR))
    # A text of middling length stands for all where one alone takes seconds.
    rows = []
    for kind, texts in (("title", titles), ("description", descriptions)):
        ranked = sorted(texts, key=lambda text: len(str(text)))
        for reader, engine, sizes in (("once", once, (100, 100, 30, 10)), ("pair", pair, (30, 5, 1, 1))):
            samples = [ranked[len(ranked) // size // 2 :: len(ranked) // size] for size in sizes]
            rows.append([f"{reader}, {kind}", *map(milliseconds, [engine] * len(COUNTS), samples, COUNTS)])
    print(format_table(["ms a text, by attributes", *map(str, COUNTS)], rows))
    print(format_table(["training", "ms a step", "products/s"], [training(given.data, it) for it in ("once", "pair")]))


if __name__ == "__main__":
    main()
