"""Starting the demo's server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import gradio as gr

from hf_sentiment._utils.hub_ids import public_name
from hf_sentiment.classifier import Classifier, load
from hf_sentiment.data.cells import free_name
from hf_sentiment.demo.page import TEMPLATES, build_page
from hf_sentiment.demo.profiles import Classifiers
from hf_sentiment.demo.quotas import MAX_UPLOAD_MB
from hf_sentiment.demo.waiting import FileQueue
from hf_sentiment.errors import UserError
from hf_sentiment.saved.locating import BUILTIN

LOOPBACK = "127.0.0.1"
# Gradio ships the first, and the others are the system's.
_FONTS = (gr.themes.LocalFont("IBM Plex Sans"), "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "sans-serif")


def launch(
    models: Sequence[str | Path] = (BUILTIN,),
    *,
    port: int | None = None,
    revision: str | None = None,
    device: str | None = None,
    host: str | None = LOOPBACK,
) -> None:
    """Serve the demo of some folders or Hub ids until interrupted. With `host=None`, Gradio's environment decides."""
    if not models or isinstance(models, str | Path):
        raise UserError("Give the demo a list of one or more models.")
    classifiers: dict[str, Classifier] = {}
    for model in models:
        classifiers[free_name(public_name(model), classifiers)] = load(model, revision, device)
    with running(classifiers, port, host) as page:
        print(f"The demo is at {page.local_url} until you press Ctrl-C.", flush=True)
        page.block_thread()


@contextmanager
def running(classifiers: Classifiers, port: int | None = None, host: str | None = LOOPBACK) -> Iterator[gr.Blocks]:
    """Serve in the background, until the block ends."""
    queue = FileQueue()
    page = build_page(classifiers, queue)
    theme = gr.themes.Default(primary_hue="indigo", neutral_hue="slate", font=_FONTS)
    style = (TEMPLATES / "demo.css").read_text(encoding="utf-8")
    try:
        # Gradio would take several of these from the environment, so each is spelt out.
        page.launch(
            server_name=host,
            server_port=port,
            share=False,
            max_file_size=f"{MAX_UPLOAD_MB}mb",
            run_history=False,
            enable_monitoring=False,
            mcp_server=False,
            ssr_mode=False,
            footer_links=[],  # they would be in Gradio's language, which need not be the page's
            theme=theme.set(body_text_color_subdued="*neutral_500"),
            head=f"<style>{style}</style>",  # as `css`, Gradio would rewrite its selectors
            prevent_thread_lock=True,
            quiet=True,
        )
    except OSError as error:
        raise UserError(f"Cannot listen on port {port or '7860 or above'}. Choose another with --port.") from error
    try:
        yield page
    finally:
        queue.close()
        page.close(verbose=False)
