"""A classifier behind the Hub's text-classification protocol."""

import asyncio
import json
import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from hf_sentiment.classifier import Classifier
from hf_sentiment.data.limits import MAX_TEXT_CHARACTERS
from hf_sentiment.errors import UserError
from hf_sentiment.inference.scoring import checked_texts

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 5_000_000
MAX_TEXTS = 1_000
MAX_WAITING = 64  # requests, each of which holds its texts in memory
UNREADABLE_HEADER = "X-Unreadable-Inputs"

_QUICKER_THAN_A_THREAD = 4_000  # characters, on the compiled engine
_EXAMPLE = 'Send JSON such as {"inputs": "a review"} or {"inputs": ["one", "another"]}.'


def serve(classifier: Classifier, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Answer requests until interrupted. Port 0 takes any that is free."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        raise UserError(f"Cannot listen on port {port} of {host}: {error}. Change --port or --host.") from error
    with listener:
        # Connections inherit it. Without it, an answer's body waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(create_app(classifier), log_level="warning", access_log=False, ws="none")
        name = f"[{host}]" if family == socket.AF_INET6 else host
        logger.info("Serving at http://%s:%d until you press Ctrl-C.", name, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


def create_app(classifier: Classifier) -> FastAPI:
    """The ASGI application, with its model warmed up.

    >>> site.mount("/sentiment", create_app(hf_sentiment.load()))
    """
    app = FastAPI(openapi_url=None)  # its pages would fetch scripts from elsewhere
    workers, waiting = ThreadPoolExecutor(classifier.backend.threads), asyncio.Semaphore(MAX_WAITING)
    quick = _QUICKER_THAN_A_THREAD if classifier.backend.is_compiled else 0
    # The last is long enough for the paths that a backend keeps for much text.
    _answer(classifier, ["房间很干净。", "Not bad :)", *([] if classifier.backend.is_transformer else ["a, " * 2_000])])

    async def classify(request: Request) -> JSONResponse:
        texts, top_k = _parse(await _body(request))
        if sum(map(len, texts)) + len(texts) < quick:
            return _answer(classifier, texts, top_k)
        if waiting.locked():
            raise HTTPException(503, f"{MAX_WAITING} requests are waiting already. Try again shortly.")
        async with waiting:
            return await asyncio.wrap_future(workers.submit(_answer, classifier, texts, top_k))

    async def health(request: Request) -> JSONResponse:
        return JSONResponse({"status": "ok", "labels": classifier.labels})

    app.add_route("/", classify, ["POST"])
    app.add_route("/health", health, ["GET"])
    app.add_exception_handler(HTTPException, _refusal)
    return app


def _answer(classifier: Classifier, texts: list[str], top_k: int | None = None) -> JSONResponse:
    try:
        probabilities, readable = classifier.readability.with_scores(checked_texts(texts))
    except UserError as error:  # the texts were checked, so it is the machine: its memory ran out
        raise HTTPException(503, str(error)) from error
    predictions = classifier.backend.task.predictions(probabilities)
    ranked = (sorted(each.scores.items(), key=lambda pair: -pair[1])[:top_k] for each in predictions)
    unreadable = ",".join(str(index) for index, is_readable in enumerate(readable) if not is_readable)
    return JSONResponse(
        [[{"label": label, "score": score} for label, score in row] for row in ranked],
        headers={UNREADABLE_HEADER: unreadable} if unreadable else None,
    )


async def _body(request: Request) -> bytearray:
    """A chunked body states no length, so it is also measured as it comes."""
    too_large = HTTPException(413, f"The request is over the limit of {MAX_BODY_BYTES:,} bytes. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise too_large
    except ClientDisconnect as error:
        raise HTTPException(400, "The request broke off.") from error
    return body


def _parse(body: bytearray) -> tuple[list[str], int | None]:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not JSON in UTF-8: {error}. {_EXAMPLE}") from error
    if not isinstance(request, dict) or "inputs" not in request:
        raise HTTPException(400, f"The body has no inputs. {_EXAMPLE}")
    return _texts(request["inputs"]), _top_k(request.get("parameters") or {})


def _texts(inputs: Any) -> list[str]:
    texts = inputs if isinstance(inputs, list) else [inputs]
    if len(texts) > MAX_TEXTS:
        raise HTTPException(413, f"{len(texts):,} inputs are over the limit of {MAX_TEXTS:,}. Send them in parts.")
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise HTTPException(400, f"Input {index} is not a string. {_EXAMPLE}")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise HTTPException(413, f"Input {index} is over the limit of {MAX_TEXT_CHARACTERS:,} characters.")
    return texts


def _top_k(parameters: Any) -> int | None:
    if not isinstance(parameters, dict):
        raise HTTPException(400, 'The parameters must be an object, such as {"top_k": 1}.')
    if parameters.get("function_to_apply") not in (None, "softmax"):
        raise HTTPException(400, "Scores are always probabilities. Leave out function_to_apply.")
    top_k = parameters.get("top_k")
    if top_k is not None and (type(top_k) is not int or top_k < 1):
        raise HTTPException(400, "top_k must be a whole number from 1, or null for every label.")
    return top_k


async def _refusal(request: Request, error: Any) -> JSONResponse:
    """With the key that the Hub's clients show."""
    hint = ". There are POST / and GET /health." if error.status_code in (404, 405) else ""
    return JSONResponse({"error": error.detail + hint}, error.status_code, error.headers)
