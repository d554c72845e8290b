"""The Gradio demo."""

from hf_sentiment.demo.serving import launch

__all__ = ["launch"]
