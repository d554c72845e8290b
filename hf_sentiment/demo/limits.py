"""What one visitor may ask for. A transformer is hundreds of times slower than word vectors, so it gets less."""

from typing import NamedTuple

MAX_CHARACTERS = 5_000  # of a typed review
MAX_UPLOAD_MB = 20
QUEUE_LENGTH = 100
FILE_MINUTES = 60  # an upload and its labelled copy are deleted after this long


class FileLimits(NamedTuple):
    reviews: int
    explained_reviews: int
    explained_characters: int  # an explanation's cost grows with the square of the length


WORD_VECTOR_LIMITS = FileLimits(100_000, 400, 300)
TRANSFORMER_LIMITS = FileLimits(2_000, 30, 120)
