"""What one visitor may ask for."""

from hf_sentiment.classifier import Classifier

MAX_CHARACTERS = 5_000  # of a typed review
MAX_UPLOAD_MB = 20
REVIEWS_AT_ONCE = 4
QUEUE_LENGTH = 100
FILE_MINUTES = 60  # an upload and its downloads are deleted after this long
TRANSFORMER_ROWS, WORD_VECTOR_ROWS = 2_000, 100_000  # the first is hundreds of times slower


def max_rows(classifier: Classifier) -> int:
    return TRANSFORMER_ROWS if classifier.backend.is_transformer else WORD_VECTOR_ROWS
