"""The model family. Importing it registers the Auto classes, so that they need no `trust_remote_code`.

The other files of this folder are saved beside every model and run where this package is not installed:
they import only torch, transformers and each other, and only as `from .file import name`.
"""

from transformers import AutoConfig, AutoModelForSequenceClassification

from .architectures import ARCHITECTURES
from .configuration_sentiment import SentimentConfig
from .modeling_sentiment import SentimentForSequenceClassification

__all__ = ["ARCHITECTURES", "SentimentConfig", "SentimentForSequenceClassification"]

AutoConfig.register(SentimentConfig.model_type, SentimentConfig)
AutoModelForSequenceClassification.register(SentimentConfig, SentimentForSequenceClassification)
SentimentConfig.register_for_auto_class()
SentimentForSequenceClassification.register_for_auto_class("AutoModelForSequenceClassification")
