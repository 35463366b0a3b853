"""A real cluster of two nodes on this machine."""

import csv
import json
import os
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

import psutil
import pyarrow
import pytest
from pyarrow import parquet
from ray.cluster_utils import Cluster

from export.demo.sample import sample_products
from runtime.cluster.connecting import offline
from runtime.commands import extract
from runtime.span import span_as_dict
from runtime.text.document import MAX_CHARACTERS
from tests.serving import free_port

# Otherwise a driver takes 127.0.0.1 to mean this machine's outer address, on which these nodes do not listen.
ON_LOOPBACK = os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
COMMAND = Path(sys.executable).with_name("ave-extract")


@pytest.fixture(scope="module")
def cluster():
    nodes = Cluster()
    with offline():
        for _ in range(2):
            nodes.add_node(
                num_cpus=1, include_dashboard=False, node_ip_address="127.0.0.1", object_store_memory=400 << 20
            )
    yield nodes
    nodes.shutdown()


@pytest.fixture(scope="module")
def tiny_model(tiny_run):
    return tiny_run("bert", "once") / "model"


def write_rows(path, count):
    products = sample_products(500, seed=3)
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = ([f"{n:06}", f"{products[n % 500].text} {n}", products[n % 500].category, ""] for n in range(count))
        csv.writer(file).writerows([["sku", "title", "category", "Color"], *rows, ["bad", "a", "", "", "surplus"]])


def test_each_row_comes_out_once_with_the_single_process_answers_though_a_worker_is_killed(
    cluster, tiny_model, tmp_path
):
    write_rows(tmp_path / "in.csv", 8_000)
    assert extract.main([str(tiny_model), str(tmp_path / "in.csv"), "--out", str(tmp_path / "alone.jsonl")]) == 3
    expected = (tmp_path / "alone.jsonl").read_bytes()
    with (tmp_path / "out.jsonl").open("wb") as out:
        process = subprocess.Popen(
            [COMMAND, tiny_model, tmp_path / "in.csv", "--ray", cluster.address], stdout=out, env=ON_LOOPBACK
        )
    deadline = time.monotonic() + 120
    while not (tmp_path / "out.jsonl").stat().st_size:
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)
    # A child that has just ended has no command line.
    children = psutil.Process().children(recursive=True)
    running = (it for it in psutil.process_iter(["cmdline"]) if it in children)
    actors = [child for child in running if "MapWorker" in " ".join(child.info["cmdline"] or [])]
    max(actors, key=lambda actor: actor.cpu_times().user).kill()
    assert (tmp_path / "out.jsonl").stat().st_size < len(expected) * 0.7
    assert process.wait(300) == 3
    assert (tmp_path / "out.jsonl").read_bytes() == expected


PIPELINE = """
import json, os, sys, ray
from runtime.cluster import ExtractBatch, ShippedModel
ray.init(sys.argv[1])
model = ShippedModel("link")
os.unlink("link")
data = ray.data.read_parquet("in.parquet")
rows = data.map_batches(ExtractBatch, fn_constructor_args=[model], batch_format="pyarrow", num_cpus=1).take_all()
json.dump(rows, open("out.json", "w"))
"""


def test_the_callable_adds_typed_predictions_and_needs_no_folder_on_the_workers(cluster, model, extractor, tmp_path):
    rows = [{"title": product.text, "category": product.category} for product in sample_products(20, seed=3)]
    rows.append({"title": "a" * (MAX_CHARACTERS + 1), "category": "Shoes"})
    parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "in.parquet")
    (tmp_path / "link").symlink_to(model)
    program = PIPELINE.replace("in.parquet", str(tmp_path / "in.parquet"))
    subprocess.run(
        [sys.executable, "-c", program, cluster.address], cwd=tmp_path, env=ON_LOOPBACK, check=True, timeout=180
    )
    *good, bad = sorted(json.loads((tmp_path / "out.json").read_bytes()), key=lambda row: bool(row["problem"]))
    assert sorted(row["title"] for row in good) == sorted(row["title"] for row in rows[:-1])
    for row in good:
        found = extractor.extract(row["title"], category=row["category"])
        assert row["predictions"] == [{"attribute": name, **span_as_dict(span)} for name, span in found.items() if span]
        filled = extractor.fill(row["title"], category=row["category"])
        expected = [{"attribute": name, **asdict(value)} for name, value in filled.items() if value]
        assert row["filled"] == json.loads(json.dumps(expected))
    assert bad["predictions"] == bad["filled"] == []
    assert "the limit is 1,000,000" in bad["problem"]


def test_an_address_with_no_cluster_is_refused_at_once(tiny_model, tmp_path, capsys):
    write_rows(tmp_path / "in.csv", 1)
    assert extract.main([str(tiny_model), str(tmp_path / "in.csv"), "--ray", f"127.0.0.1:{free_port()}"]) == 1
    assert "Cannot reach Ray" in capsys.readouterr().err


def test_with_no_address_it_starts_ray_and_fills_a_folder_of_files(tiny_model, tmp_path):
    (tmp_path / "in" / "day=1").mkdir(parents=True)
    write_rows(tmp_path / "in" / "day=1" / "a.csv", 50)
    (tmp_path / "in" / "b.jsonl").write_text(json.dumps({"text": "Hollis Loafer, Navy \ud800"}))
    (tmp_path / "in" / "c.csv").write_text("")
    assert extract.main([str(tiny_model), str(tmp_path / "in"), "--out", str(tmp_path / "alone")]) == 1
    done = subprocess.run(
        [COMMAND, tiny_model, "in", "--out", "out", "--ray"], cwd=tmp_path, capture_output=True, text=True, timeout=180
    )
    assert done.returncode == 1, done.stderr
    assert done.stdout == ""
    for name in ("day=1/a.csv", "b.jsonl"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()
