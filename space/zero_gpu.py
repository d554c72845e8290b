"""The same app on ZeroGPU hardware. The model stays on the CPU, so it spends no visitor's GPU quota."""

import spaces  # preinstalled there, and it must be imported before torch
from app import main


@spaces.GPU
def unused() -> None:
    """ZeroGPU starts only an app that declares a GPU function."""


main(device="cpu")
