"""A transformer's float32 matrix products through oneDNN. PyTorch gives them to MKL, at half the speed on AMD CPUs."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

_IS_AVAILABLE = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
_FEWEST_PRODUCTS = 2_000_000  # a new shape takes oneDNN a millisecond to compile, which less work would not repay


def has_native_bf16() -> bool:
    """Whether this CPU multiplies in bfloat16. Emulated, it is slower than float32."""
    return _IS_AVAILABLE and torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def onednn_products(model: Any) -> AbstractContextManager[Any]:
    """For this thread alone. It leaves the model as it is and keeps no copy of a weight, which could go stale."""
    reads_words = getattr(model.config, "encoder_config", True) is None  # its products are too small to gain
    return _Routing() if _IS_AVAILABLE and model.device.type == "cpu" and not reads_words else nullcontext()


class _Routing(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if function is F.linear and not kwargs and _gains(*args[:2]):
            return _Linear.apply(*args) if torch.is_grad_enabled() else _product(*args)
        return function(*args, **kwargs or {})


def _gains(inputs: Tensor, weight: Tensor) -> bool:
    is_float32 = inputs.dtype == weight.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return is_float32 and inputs.numel() * len(weight) >= _FEWEST_PRODUCTS


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`inputs @ weight.T + bias`."""
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        by_row, has_bias = gradient.flatten(0, -2), any(context.needs_input_grad[2:])
        by_weight = _product(by_row.T, inputs.flatten(0, -2).T)
        return _product(gradient, weight.T), by_weight, by_row.sum(0) if has_bias else None
