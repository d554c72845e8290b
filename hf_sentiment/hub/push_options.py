"""The options of a push, apart from its code so that `--help` stays quick."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, cast

from hf_sentiment._utils.fields import Options, option, takes_options

if TYPE_CHECKING:
    from hf_sentiment.hub.push import Pushed


@dataclass(frozen=True, kw_only=True)
class PushOptions:
    public: bool = option(False, "Let anyone see it. It is private by default.")
    space: bool = option(False, "Also create a Gradio Space that runs it. A free account is refused (HTTP 402).")
    zero_gpu: bool = option(False, "Create that Space on ZeroGPU, which needs a verified account over 30 days old.")
    license: str | None = option(None, "The licence to name on the card.")
    overwrite: bool = option(False, "Commit over a repository that holds files.")
    token: str | None = option(None, "In place of HF_TOKEN and the stored login.")


class Pushing(Protocol[Options]):
    def __call__(self, repo_id: str, *args: Options.args, **kwargs: Options.kwargs) -> "Pushed": ...


def takes_push_options(group: Callable[Options, Any]) -> Callable[[Callable[..., "Pushed"]], Pushing[Options]]:
    """As `takes_options`, for a method whose first argument is `repo_id`."""
    return cast(Any, takes_options(group))
