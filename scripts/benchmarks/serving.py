"""`hf-sentiment serve` under load. The clients run on the same cores as the server."""

import asyncio
import json
import re
import subprocess
import time
from collections.abc import Iterator
from itertools import cycle
from urllib.parse import SplitResult, urlsplit

import numpy as np

import hf_sentiment
from benchmarks.bench import Bench, Rows, command, on_cores

CONNECTIONS = 16

Answer = tuple[float, bool]  # its seconds, and whether it had the label that `Classifier.predict` gives


def under_load(bench: Bench) -> Rows:
    yield [f"serve, {CONNECTIONS} connections, {bench.load_seconds:g} s", "requests/s", "p50 ms", "p99 ms", "errors"]
    texts = bench.rows("shopping")[0]
    labels = [guess.label for guess in hf_sentiment.load(bench.builtin).predict(texts)]
    cases = cycle(zip(map(_request, texts), labels, strict=True))
    serve = command("serve", bench.builtin, "--port", 0)
    with on_cores(2), subprocess.Popen(serve, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address = urlsplit(server.stderr.readline().split()[2])
            started = time.perf_counter()
            seconds, right = np.array(asyncio.run(_load(address, cases, started + bench.load_seconds))).T
            rate = len(seconds) / (time.perf_counter() - started)
        finally:
            server.terminate()
    waits = (f"{1000 * wait:.1f}" for wait in np.percentile(seconds, [50, 99]))
    yield ["built-in, single shopping reviews", f"{rate:,.0f}", *waits, f"{(right == 0).sum()}"]


def _request(text: str) -> bytes:
    body = json.dumps({"inputs": text}).encode()
    head = f"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n".encode() + body


async def _load(address: SplitResult, cases: Iterator[tuple[bytes, str]], end: float) -> list[Answer]:
    """Each connection sends its next request when it has an answer. An HTTP library would cost more than the server."""
    answers: list[Answer] = []

    async def client() -> None:
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        while (sent := time.perf_counter()) < end:
            request, label = next(cases)
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            is_right = head.startswith(b"HTTP/1.1 200") and json.loads(body)[0][0]["label"] == label
            answers.append((time.perf_counter() - sent, is_right))
        writer.close()

    await asyncio.gather(*(client() for _ in range(CONNECTIONS)))
    return answers
