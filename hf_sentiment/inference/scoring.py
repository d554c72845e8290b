"""The one loop that scores many texts."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from hf_sentiment.data.limits import MAX_TEXT_CHARACTERS
from hf_sentiment.errors import UserError, is_out_of_memory
from hf_sentiment.inference.backend import Backend
from hf_sentiment.text.tokens import Tokens

OnProgress = Callable[[int], object]  # gets the number of texts that were just scored
Result = TypeVar("Result")


def in_steps(
    backend: Backend,
    texts: Sequence[str],
    job: Callable[[Sequence[str], Tokens], Result],
    on_progress: OnProgress | None = None,
) -> Iterator[Result]:
    """What `job` makes of one run of the texts after another, each of a bounded number of characters."""

    def step(part: Sequence[str]) -> Result:
        return job(part, backend.encode(part))

    parts = backend.steps(texts)
    pool = ThreadPoolExecutor(backend.threads) if len(parts) > 1 and backend.threads > 1 else None
    try:
        # The first part goes alone, so that the threads do not all build what the backend makes on first use.
        for group in (parts[:1], parts[1:]):
            for part, result in zip(group, pool.map(step, group) if pool else map(step, group), strict=True):
                if on_progress:
                    on_progress(len(part))
                yield result
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise UserError("Memory ran out while scoring. Free some, or leave the GPU with --device cpu.") from error
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def score(backend: Backend, texts: Sequence[str], on_progress: OnProgress | None = None) -> Iterator[np.ndarray]:
    return in_steps(backend, texts, lambda _, tokens: backend.task.probabilities(backend.logits(tokens)), on_progress)


def score_all(backend: Backend, texts: Sequence[str], on_progress: OnProgress | None = None) -> np.ndarray:
    return np.concatenate([np.empty((0, len(backend.labels))), *score(backend, texts, on_progress)])


def score_with_bar(backend: Backend, texts: Sequence[str], title: str) -> np.ndarray:
    from hf_sentiment._utils.progress import Progress  # rich takes a while to import

    with Progress(title, len(texts)) as progress:
        return score_all(backend, texts, progress.advance)


def checked_texts(texts: Iterable[Any]) -> list[str]:
    """The texts as a list that every backend can read, or a refusal that names the first that is no review."""
    if isinstance(texts, Mapping) or hasattr(texts, "columns") or hasattr(texts, "column_names"):
        raise UserError(f"This {type(texts).__name__} is a table. Give its column of reviews, as table['text'].")
    checked = texts.to_pylist() if hasattr(texts, "to_pylist") else list(texts)
    for index, text in enumerate(checked):
        if not isinstance(text, str):
            raise UserError(f"Text {index + 1} is {text!r:.40}, not a string. Drop or fill the missing values.")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UserError(
                f"Text {index + 1} has {len(text):,} characters, over the limit of {MAX_TEXT_CHARACTERS:,}."
            )
        try:
            text.encode()
        except UnicodeEncodeError:  # half an emoji, which the tokenizer would refuse
            checked[index] = text.encode(errors="replace").decode()
    return checked
