"""The demo, for the models that README.md lists."""

from pathlib import Path

from huggingface_hub import SpaceCard

from hf_sentiment.demo import launch


def main(device: str | None = None) -> None:
    models = SpaceCard.load(Path(__file__).with_name("README.md")).data["models"]
    launch(models, device=device, host=None)  # a Space sets its address in GRADIO_SERVER_NAME


if __name__ == "__main__":
    main()
