"""The demo as one Gradio component, and the functions that its script calls.

Gradio's stock components would not do: they give zh-HK English, refuse in English, and show a slow answer even when
its question has been replaced.
"""

from collections.abc import Callable
from pathlib import Path
from threading import Semaphore
from typing import Any

import gradio as gr

from hf_sentiment.demo.answers import add_api, answer
from hf_sentiment.demo.captions import say
from hf_sentiment.demo.profiles import Classifiers
from hf_sentiment.demo.quotas import FILE_MINUTES, MAX_CHARACTERS, QUEUE_LENGTH, REVIEWS_AT_ONCE
from hf_sentiment.demo.uploads import Upload
from hf_sentiment.demo.views import render
from hf_sentiment.demo.waiting import FileQueue

TEMPLATES = Path(__file__).with_name("templates")

_SWEEP_SECONDS = 300


def build_page(classifiers: Classifiers, queue: FileQueue) -> gr.Blocks:
    def offer(path: Path) -> str:
        return component.move_resource_to_block_cache(path)  # where it is served, and swept

    sweep = (_SWEEP_SECONDS, FILE_MINUTES * 60)
    with gr.Blocks(title=" · ".join(classifiers), analytics_enabled=False, delete_cache=sweep) as page:
        component = gr.HTML(
            render("page", classifiers),
            js_on_load=(TEMPLATES / "demo.js").read_text(encoding="utf-8"),
            server_functions=[_classify(classifiers), *_file_functions(classifiers, queue, page, offer)],
            apply_default_css=False,
            padding=False,
        )
        add_api(classifiers)
    return page.queue(max_size=QUEUE_LENGTH, default_concurrency_limit=REVIEWS_AT_ONCE, api_open=False)


def _classify(classifiers: Classifiers) -> Callable[[str], str]:
    turn = Semaphore(REVIEWS_AT_ONCE)

    def classify(text: str) -> str:
        if not text.strip():
            return render("hint")
        if len(text) > MAX_CHARACTERS:
            return render("refusal", say("too_long", n=MAX_CHARACTERS))
        with turn:
            return render("verdicts", classifiers, {name: answer(each, text) for name, each in classifiers.items()})

    return classify


def _file_functions(
    classifiers: Classifiers, queue: FileQueue, page: gr.Blocks, offer: Callable[[Path], str]
) -> list[Callable[..., Any]]:
    async def join_queue(request: dict[str, Any]) -> dict[str, str]:
        path, model = request["path"], request["model"]
        if path not in page.upload_file_set:  # so a visitor can name no other file of this machine
            return {"result": render("refusal", say("refused_expired"))}
        key = queue.join(Upload(Path(path), request["chosen"], model, classifiers[model], offer).process)
        return {"key": key} if key else {"result": render("refusal", say("refused_busy"))}

    async def news(key: str) -> dict[str, Any] | None:
        if (ticket := await queue.news(key)) is None:
            return None
        return {"preview": ticket.preview, "progress": ticket.progress, "result": ticket.result}

    async def leave_queue(key: str) -> None:
        queue.leave(key)

    return [join_queue, news, leave_queue]
