"""What onnxruntime-gpu does with our graphs, short of computing: see tests/stub_cuda."""

import re

import pytest

from tests.stub_cuda import probe


def attention_kernels(model, cuda_stubs, capability):
    found = probe(model, [cuda_stubs], STUB_SM=capability, ORT_ENABLE_ATTENTION_KERNEL_DEBUG_INFO="1")
    assert (found["auto"], found["copies"]) == ("cuda", 0)
    assert "CUDNN_FLASH_ATTENTION=0" in found["printed"]
    return set(re.findall(r"SdpaKernel=(\w+)", found["printed"]))


@pytest.mark.parametrize("capability", ["75", "90"], ids=["T4", "H100"])
def test_tensors_stay_on_the_gpu_and_attention_is_efficient(either_model, cuda_stubs, capability):
    assert attention_kernels(either_model, cuda_stubs, capability) == {"EFFICIENT_ATTENTION"}


def test_local_attention_keeps_the_mask_that_the_unfused_kernel_reads(tiny_run, cuda_stubs):
    model = tiny_run("modernbert", "once") / "model"
    assert attention_kernels(model, cuda_stubs, "90") == {"EFFICIENT_ATTENTION", "MATH"}


@pytest.mark.parametrize(
    ("broken", "variables", "cause"),
    [
        ("libcuda.so.1", {}, "there is no driver"),
        ("libcublas.so.13", {}, "needs libcublas.so.13"),
        ("libcudnn.so.9", {}, "cuDNN is unavailable|needs libcudnn"),
        (None, {"STUB_SM": "0"}, "finds no GPU"),
        (None, {"STUB_DRIVER": "12080"}, "needs CUDA 13, and NVIDIA's driver has CUDA 12"),
        (None, {"STUB_SM": "100", "STUB_NO_KERNELS": "1"}, "no kernel image"),
    ],
)
def test_auto_takes_the_cpu_and_cuda_says_what_is_missing(tiny_run, cuda_stubs, tmp_path, broken, variables, cause):
    if broken:
        (tmp_path / broken).touch()
    found = probe(tiny_run("bert", "once") / "model", [tmp_path, cuda_stubs], **variables)
    assert found["auto"] == "cpu"
    assert re.search(cause, found["error"])
    # A failed launch is logged by ONNX Runtime's global logger, which belongs to the caller.
    assert not found["printed"] or "STUB_NO_KERNELS" in variables
