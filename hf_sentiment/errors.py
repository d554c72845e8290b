"""The one exception that stands for a user's mistake, and libraries' failures turned into it."""

from collections.abc import Iterator
from contextlib import contextmanager

MIRROR_ADVICE = "If huggingface.co is out of reach, set HF_ENDPOINT to a mirror."


class UserError(ValueError):
    """A problem that the user can mend. Its message gives the cause and the remedy."""


def first_line(error: BaseException) -> str:
    """The gist of a library's error, for the end of a message of ours."""
    return next((line.strip() for line in str(error).splitlines() if line.strip()), type(error).__name__)


def is_out_of_memory(error: BaseException) -> bool:
    """torch reports it in exceptions of several kinds, which only their words tell apart."""
    account = f"{error!r} {error.__context__!r}"
    return any(sign in account for sign in ("MemoryError", "out of memory", "can't allocate", "not enough memory"))


@contextmanager
def loading(what: str, remedy: str) -> Iterator[None]:
    """Turn whatever a missing or damaged file raises into one message."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # tokenizers and safetensors raise plain Exceptions
        raise UserError(f"Cannot load {what}: {first_line(error)}\n{remedy}") from error
