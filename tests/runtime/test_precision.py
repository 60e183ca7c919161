import platform

import pytest
import torch

from mmee import UsageError
from mmee.runtime import Runtime
from mmee.runtime.int8 import Int8Linear
from mmee.runtime.precision import select_device, select_precision, select_training_precision
from tests.helpers import run_python

CPU = torch.device("cpu")
requires_x86 = pytest.mark.skipif(platform.machine().lower() not in ("x86_64", "amd64"), reason="needs an x86 CPU")


@requires_x86
def test_int8_approximates_fp32_independently_of_the_batch():
    torch.manual_seed(0)
    linear = torch.nn.Linear(256, 64)
    rows = torch.randn(5, 256)
    rows[0] *= 1000
    rows[1] = 3
    quantized = Int8Linear.from_linear(linear)
    errors = (quantized(rows) - linear(rows)).norm(dim=1) / linear(rows).norm(dim=1)
    assert errors.max() < 0.02
    torch.testing.assert_close(quantized(rows)[2:], quantized(rows[2:]))


@requires_x86
def test_only_the_weight_matrices_of_a_backbones_body_are_quantized():
    tensors = {"body.fc.weight": torch.randn(8, 16), "body.fc.bias": torch.randn(8), "head.weight": torch.randn(2, 8)}
    weights = Runtime(CPU, "int8", use_cache=False).load_weights(tensors.items)
    inputs = torch.randn(3, 16)
    expected = torch.nn.functional.linear(inputs, tensors["body.fc.weight"], tensors["body.fc.bias"])
    assert isinstance(weights.build_linear("body.fc"), Int8Linear)
    torch.testing.assert_close(weights.build_linear("body.fc")(inputs), expected, atol=0.2, rtol=0)
    assert weights["head.weight"].equal(tensors["head.weight"])


@requires_x86
def test_int8_does_not_saturate_when_the_instruction_set_is_capped():
    code = """
import torch
from mmee.runtime.int8 import Int8Linear
linear = torch.nn.Linear(256, 64)
torch.nn.init.ones_(linear.weight)
rows = torch.ones(40, 256)
rows[:, 0] = 0
torch.testing.assert_close(Int8Linear.from_linear(linear)(rows), linear(rows))
"""
    run_python("-c", code, ONEDNN_MAX_CPU_ISA="AVX2")


@requires_x86
@pytest.mark.parametrize(("has_bf16", "expected"), [(True, "bf16"), (False, "fp32")])
def test_an_x86_cpu_infers_in_int8_and_trains_in_bf16_if_it_is_native(monkeypatch, has_bf16, expected):
    capabilities = torch.cpu.get_capabilities()
    assert {"avx512_bf16", "amx_bf16"} <= capabilities.keys()
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bf16, "amx_bf16": False})
    assert (select_precision(CPU), select_training_precision(CPU)) == ("int8", expected)


def test_int8_is_rejected_where_it_has_no_kernel(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    assert select_precision(CPU) == "fp32"
    with pytest.raises(UsageError, match="x86"):
        select_precision(CPU, "int8")


@pytest.mark.parametrize("name", ["gpu", "cuda:99"])
def test_an_invalid_device_is_a_usage_error(name):
    with pytest.raises(UsageError, match=name):
        select_device(name)
