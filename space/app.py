"""The demo, for the models that README.md lists, or else for the built-in one."""

import sys
from pathlib import Path

from huggingface_hub import SpaceCard

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))  # a pushed Space holds the package, and in a checkout it lies beside this folder


def main(device: str | None = None) -> None:
    from hf_sentiment.demo import launch

    models = SpaceCard.load(HERE / "README.md").data.get("models") or ["builtin"]
    launch(models, device=device, host=None)  # a Space sets its address in GRADIO_SERVER_NAME


if __name__ == "__main__":
    main()
