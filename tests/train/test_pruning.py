import copy

import torch
from torch import nn

from export.demo.sample import sample_products
from runtime.text.document import read_document
from train.models.encoder import load_pretrained
from train.models.pruning import narrow, prune
from train.recipe import Recipe, make_recipe


def test_neurons_that_repeat_others_or_do_nothing_go_at_no_loss():
    torch.manual_seed(0)
    first, second, inputs = nn.Linear(16, 32), nn.Linear(32, 5), torch.randn(2000, 16)
    with torch.no_grad():
        first.weight[8:16], first.bias[8:16] = first.weight[:8] / 2, first.bias[:8] / 2
        first.bias[16:] = -100
        expected = second(first(inputs).relu())
        narrow(first, second, first(inputs).relu(), 16)
        assert (first.weight.shape, second.weight.shape) == ((16, 16), (5, 16))
        assert torch.allclose(second(first(inputs).relu()), expected, atol=0.02)


def test_a_pruned_encoder_is_nearer_to_its_first_layers_than_one_that_is_only_cut():
    recipe = make_recipe()
    pretrained = load_pretrained(recipe.encoder)
    documents = [read_document(product.text) for product in sample_products(100)]
    prune(pretrained, documents, Recipe(layers=recipe.layers))
    whole, cut = copy.deepcopy(pretrained.encoder.eval()), copy.deepcopy(pretrained.encoder)
    for layer in cut.encoder.layer:
        layer.output.dense.weight.data[:, recipe.neurons :] = 0
    prune(pretrained, documents, recipe)

    special, config = pretrained.tokenizer.special, pretrained.encoder.config
    ids = torch.tensor([[special.cls, *pretrained.tokenizer.ids("Smoked paprika in a tin, 75 g"), special.sep]])
    rebuilt = type(whole)(config, add_pooling_layer=False).eval()
    rebuilt.load_state_dict(pretrained.encoder.state_dict())
    with torch.no_grad():
        expected, ours, naive = (encoder(ids).last_hidden_state for encoder in (whole, rebuilt, cut))
    assert (ours - expected).norm() < 0.8 * (naive - expected).norm()


def test_only_the_default_encoder_of_the_once_reader_is_pruned():
    assert make_recipe().layers
    others = [{"encoder": Recipe.encoder}, {"reader": "pair"}, {"questions": True}, {"preset": "accurate"}]
    assert [(it.layers, it.neurons) for it in (make_recipe(**choices) for choices in others)] == [(None, None)] * 4
