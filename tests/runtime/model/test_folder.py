import json
import shutil
from pathlib import Path

import pytest

from runtime import Extractor, ModelError
from runtime.model.folder import Folder, write_folder


@pytest.fixture
def folder(tiny_run, tmp_path):
    return shutil.copytree(tiny_run("bert", "once") / "model", tmp_path / "model")


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def rewrite(folder, to):
    opened = Folder.open(folder, "model folder")
    write_folder(to, "model folder", opened.assets(), opened.manifest.decoding, {"graph": b"new"})


@pytest.mark.parametrize(
    "name", ["manifest.json", "tokenizer.json", "knowledge.json", "cpu-encoder.onnx", "cpu-head.onnx"]
)
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_missing_or_cut_file_is_named(folder, name, damage):
    damage(folder / name)
    with pytest.raises(ModelError, match=name):
        Extractor.load(folder, device="cpu")


def test_one_changed_byte_in_the_weights_is_noticed(folder):
    content = bytearray((folder / "cpu-encoder.onnx").read_bytes())
    content[len(content) // 2] ^= 1
    (folder / "cpu-encoder.onnx").write_bytes(content)
    with pytest.raises(ModelError, match=r"cpu-encoder\.onnx is damaged"):
        Extractor.load(folder, device="cpu")


def test_a_newer_format_is_named_whatever_else_changed(folder):
    (folder / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(ModelError, match=r"format version 99.*Upgrade"):
        Extractor.load(folder)


@pytest.mark.parametrize("setting", [{"window_tokens": "64"}, {"window_tokens": 4}, {"reader": "twice"}])
def test_a_wrong_setting_is_named(folder, setting):
    edit_manifest(folder, lambda manifest: manifest["config"].update(setting))
    with pytest.raises(ModelError, match=next(iter(setting))):
        Extractor.load(folder)


def test_a_checkpoint_or_nothing_is_not_a_model(tiny_run, tmp_path):
    with pytest.raises(ModelError, match="Run ave-export"):
        Extractor.load(tiny_run("bert", "once") / "checkpoint")
    with pytest.raises(ModelError, match="no such folder"):
        Extractor.load(tmp_path / "nothing")


def test_the_cpu_needs_no_cuda_files(folder):
    for path in folder.glob("cuda-*"):
        path.unlink()
    assert Extractor.load(folder, device="cpu").attributes


def test_a_failed_write_leaves_the_old_folder(folder, monkeypatch):
    def fail(self, content):
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail)
    with pytest.raises(OSError, match="No space"):
        rewrite(folder, folder)
    assert list(folder.parent.iterdir()) == [folder]
    assert Extractor.load(folder).attributes


def test_a_folder_is_replaced_whole(folder):
    rewrite(folder, folder)
    assert {path.name for path in folder.iterdir()} == {
        *("manifest.json", "tokenizer.json", "knowledge.json", "graph"),
        *("fill.json", "fill.npz", "trained-texts.bin"),
    }


def test_other_peoples_files_are_never_replaced(folder, tmp_path):
    (folder / "notes.txt").write_text("mine")
    for destination in (folder, tmp_path, folder / "notes.txt"):
        with pytest.raises(ModelError):
            rewrite(folder, destination)
    assert (folder / "notes.txt").read_text() == "mine"
