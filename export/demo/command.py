"""ave-demo"""

import argparse
import csv
from collections.abc import Sequence
from pathlib import Path

from export.command import export_with_report
from export.demo.sample import sample_products, unseen_titles
from runtime import Extractor
from runtime.catalogue.product import Product, schema_of
from runtime.commands import shell
from runtime.model.sessions import import_onnxruntime
from runtime.tabulating import Rows, format_table
from train.command import train_with_progress
from train.data.dataset import build_dataset
from train.data.summary import summarise
from train.recipe import make_recipe


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ave-demo", description="Train, export and fill on a sample catalogue.")
    parser.add_argument("--out", type=Path, default=Path("demo"), metavar="FOLDER", help="default: demo")
    parser.add_argument("--encoder", metavar="NAME", help="a BERT-like Hugging Face model, by name or folder")
    return shell.run(parser, _demo, argv)


def _demo(arguments: argparse.Namespace) -> None:
    import_onnxruntime()
    catalogue, checkpoint, model = (arguments.out / name for name in ("synthetic-catalogue.csv", "checkpoint", "model"))
    products = sample_products(derived=True)
    _write_catalogue(products, catalogue)
    dataset = build_dataset(products)
    print(f"The sample catalogue is synthetic: its brands and products are invented.\n{summarise(dataset)}")
    # The sample writes its numbers in few ways, so more of them are rewritten than a real catalogue needs.
    train_with_progress(dataset, make_recipe(encoder=arguments.encoder, epochs=24, renumber_rate=0.25), checkpoint)
    export_with_report(checkpoint, model, {})

    print("\nTitles that it has not seen:")
    extractor = Extractor.load(model)
    for category, title in unseen_titles():
        values = extractor.fill(title, category=category)
        rows: Rows = [[name, it.value, it.source, it.confidence] for name, it in values.items() if it]
        print(f"\n{title}\n{format_table(['attribute', 'value', 'source', 'confidence'], rows)}")
    print(f"\nThe model is in {model}. To fill the sample's blanks with it:")
    print(f"  ave-extract {model} {catalogue} --out {arguments.out / 'filled.csv'}")


def _write_catalogue(products: Sequence[Product], path: Path) -> None:
    """One that is already there may have been edited, and stays."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["title", "category", *schema_of(products).attributes])
        writer.writeheader()
        for product in products:
            cells = {name: "|".join(label.values) for name, label in product.labels.items()}
            writer.writerow({"title": product.text, "category": product.category, **cells})
