"""The Gradio demo."""

from hf_sentiment.demo.launching import launch

__all__ = ["launch"]
