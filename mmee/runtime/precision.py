"""Selects the device and the number format."""

import platform
from typing import get_args

import torch

from mmee.config import Precision
from mmee.errors import UsageError

# The dtype of activations.
DTYPES = {"fp32": torch.float32, "int8": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def select_device(name: str | torch.device | None) -> torch.device:
    """Return the device `name` after checking that it works, or by default CUDA if it is available."""
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).cpu().to(name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UsageError(f"device {name!r} cannot be used: {str(error).splitlines()[0]}") from error


def _supports_int8(device: torch.device) -> bool:
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()


def select_precision(device: torch.device, requested: Precision | None = None) -> Precision:
    """Return `requested` after checking it, or by default the fastest format that `device` computes natively."""
    if requested not in (None, *get_args(Precision)):
        raise UsageError(f"precision must be one of {', '.join(get_args(Precision))}, got {requested!r}")
    if requested == "int8" and not _supports_int8(device):
        raise UsageError("precision 'int8' requires an x86 CPU")
    if device.type == "cuda":
        return requested or ("bf16" if select_training_precision(device) == "bf16" else "fp16")
    return requested or ("int8" if _supports_int8(device) else "fp32")


def select_training_precision(device: torch.device) -> Precision:
    """Return bf16, the only fast format with usable gradients, if `device` computes it natively, else fp32."""
    if device.type == "cuda":
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp32"
    capabilities = torch.cpu.get_capabilities()
    is_native = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return "bf16" if device.type == "cpu" and is_native else "fp32"
