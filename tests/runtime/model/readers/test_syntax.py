import subprocess
import sys
from random import Random

import numpy as np
import pytest
import torch

from runtime import ModelError
from runtime.model.readers.syntax import DEPTH, DEPTHS, load_pipeline, walk
from train.models.syntax_layer import ancestor_mask


@pytest.mark.parametrize("seed", range(30))
def test_the_mask_holds_each_words_ancestors_and_nothing_else(seed):
    random = Random(seed)
    order = random.sample(range(size := random.randint(1, 40)), size)
    heads = dict(zip(order, (random.choice(order[max(at - 2, 0) : at + 1]) for at in range(size)), strict=True))
    table = walk([heads[word] for word in range(size)])
    mask = ancestor_mask(torch.from_numpy(table)[None])[0].numpy()
    for word in range(size):
        line = [word]
        while heads[line[-1]] != line[-1]:
            line.append(heads[line[-1]])
        assert set(np.flatnonzero(mask[word])) == set(line)
        assert table[word, DEPTH] == min(len(line), DEPTHS) - 1


def test_a_missing_parser_gets_its_install_command(monkeypatch):
    with pytest.raises(ModelError, match="python -m spacy download xx_no_such_parser"):
        load_pipeline("xx_no_such_parser")
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ModelError, match=r"extra \[syntax\]"):
        load_pipeline("xx_no_such_parser")


def test_a_model_without_the_layer_imports_no_optional_package(question_run):
    program = (
        "import sys; from runtime import Extractor; import runtime.commands.extract;"
        f"Extractor.load({str(question_run() / 'model')!r}).answer('brand?', 'Hollis Loafer');"
        "assert not {'spacy', 'torch', 'transformers', 'ray', 'fastapi'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
