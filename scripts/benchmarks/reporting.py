"""Measure `hf-sentiment report`. docs/report.md has the results and the method."""

import argparse
import datetime
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

import hf_sentiment
from hf_sentiment._utils.terminal import format_table
from hf_sentiment.reporting.opinions import SIGNS, judge_mentions, read_clauses
from hf_sentiment.reporting.own_topics import read_topics
from hf_sentiment.reporting.polarity import label_signs

Rows = Iterator[list[str]]

# Model-written, for the aspects that have words of their own.
ASPECT_WORDS = {
    "semeval": {
        "food": "meal, dish, pizza, sushi, dessert, appetizer, fish, chicken, steak, pasta, salad, portion, burger",
        "service": "staff, waiter, waitress, server, waitstaff, hostess, manager, bartender",
        "price": "priced, cost, bill, cheap, expensive, inexpensive, overpriced, pricey, value",
        "ambience": "ambiance, atmosphere, decor, music, vibe, setting, interior",
    },
    "cosmetics": {
        "价格": "价钱, 性价比, 便宜, 实惠, 划算, 贵, 降价, 涨价",
        "物流": "快递, 发货, 送货, 到货",
        "包装": "盒子, 瓶子",
        "气味": "味道, 香味, 好闻, 难闻",
        "服务": "客服, 态度, 卖家",
        "功效": "效果, 补水, 保湿, 遮瑕, 美白, 控油",
        "真伪": "正品, 假货",
    },
}
CORPORA = {"hotel": "corpora/hotel", "airline": "unseen/airline"}
PLANTED = {  # the word that must be found, and the ways to say it
    "hotel": ("蟑螂", ["房间里有蟑螂。", "蟑螂到处爬，太恶心了。", "居然发现了蟑螂！"]),
    "airline": ("socket", ["The socket was broken.", "Our sockets did not work.", "The socket is useless."]),
}
SHOPS, MONTHS, PLANTED_SHARE = "ABCDE", 6, 0.25


@dataclass(frozen=True)
class Bench:
    data: Path
    split: str
    model: str
    classifier: hf_sentiment.Classifier
    scratch: Path
    runs: int

    def table(self, corpus: str) -> pa.Table:
        return pq.read_table(self.data / corpus / f"{self.split}.parquet")

    def report(self, columns: dict[str, Any], **options: Any) -> hf_sentiment.ReviewReport:
        pq.write_table(pa.table(columns), self.scratch / "reviews.parquet")
        return hf_sentiment.report(self.scratch / "reviews.parquet", self.classifier, **options)


def leading_complaints(bench: Bench) -> Rows:
    yield ["leading complaints", "reviews", "positive", "said"]
    for name, corpus in CORPORA.items():
        for topic in bench.report({"text": bench.table(corpus)["text"]}).complaints[:10]:
            yield [f"{name}: {topic.topic}", str(topic.reviews), str(topic.positive), ", ".join(topic.said)]


def polarity(bench: Bench) -> Rows:
    """Where a topic's words occur and its annotation is positive or negative. No verdict counts as a wrong one."""
    yield ["polarity of a found topic", "pairs", "agrees", "negative pairs", "agrees", "no verdict", "agrees if judged"]
    score = bench.classifier.probabilities
    for name, words in ASPECT_WORDS.items():
        table = bench.table(f"aspects/{name}")
        signs = label_signs(bench.classifier.labels, score, "en" if name == "semeval" else "zh")
        clauses = read_clauses(table["text"], read_topics(words))
        review_leans = score(table["text"].to_pylist()) @ signs
        sides, _ = judge_mentions(clauses, lambda texts: score(texts.to_pylist()), signs, review_leans)
        votes: Counter[tuple[int, int]] = Counter()
        for review, topic, side in zip(
            clauses.review[clauses.mentions.clause], clauses.mentions.topic, sides, strict=True
        ):
            votes[review, topic] += int(side)
        annotations = [table[aspect].to_pylist() for aspect in words]
        pairs = [(SIGNS.get(annotations[topic][review]), np.sign(vote)) for (review, topic), vote in votes.items()]
        truth, found = np.array([pair for pair in pairs if pair[0]]).T
        right, negative = truth == found, truth < 0
        figures = len(right), f"{right.mean():.1%}", negative.sum(), f"{right[negative].mean():.1%}"
        yield [name, *map(str, figures), f"{np.mean(found == 0):.1%}", f"{right[found != 0].mean():.1%}"]


def findings(bench: Bench) -> Rows:
    """Shops and dates are dealt at random, and then a quarter of one shop's reviews of one month get a complaint."""
    yield ["findings", "runs", "shuffled: silent", "planted reviews", "found, with shop and month"]
    for name, corpus in CORPORA.items():
        texts, (word, sentences) = bench.table(corpus)["text"].to_pylist(), PLANTED[name]
        silent = found = planted = 0
        for seed in range(bench.runs):
            pick = random.Random(seed).choice
            shops = [pick(SHOPS) for _ in texts]
            dates = [datetime.date(2024, pick(range(MONTHS)) + 1, pick(range(28)) + 1) for _ in texts]
            columns = {"text": texts, "shop": shops, "date": dates}
            silent += not bench.report(columns, by="shop").findings

            shop, month = pick(SHOPS), pick(range(MONTHS)) + 1
            cell = [row for row in range(len(texts)) if (shops[row], dates[row].month) == (shop, month)]
            chosen = cell[: round(PLANTED_SHARE * len(cell))]
            changed = [f"{text}\n{pick(sentences)}" if row in chosen else text for row, text in enumerate(texts)]
            planted += len(chosen)
            found += any(
                word in (each.topic or "") and each.group == shop and (each.start or "").startswith(f"2024-{month:02}")
                for each in bench.report(columns | {"text": changed}, by="shop").findings
            )
        yield [name, str(bench.runs), str(silent), f"{planted / bench.runs:.0f} of {len(texts):,}", str(found)]


def speed(bench: Bench) -> Rows:
    """The whole command, from a CSV file with shops, dates and stars to the page. Each review is two short ones."""
    yield ["speed", "reviews", "characters each", "seconds", "CPU seconds", "peak MB"]
    sources = {"Chinese": ("corpora/shopping", 40), "English": ("aspects/semeval", 100)}
    for language, (corpus, longest) in sources.items():
        texts = pq.read_table(bench.data / corpus / "train.parquet")["text"].to_pylist()
        short, pick = [text for text in texts if len(text) <= longest], random.Random(0).choice
        days = [str(datetime.date(2024, 1, 1) + datetime.timedelta(day)) for day in range(365)]
        for count in (100_000, 1_000_000):
            columns = {"text": [f"{pick(short)} {pick(short)}" for _ in range(count)]}
            for name, values in {"shop": [f"shop {n}" for n in range(30)], "date": days, "stars": "12345"}.items():
                columns[name] = [pick(values) for _ in range(count)]
            csv.write_csv(pa.table(columns), source := bench.scratch / "many.csv")
            size = sum(map(len, columns["text"])) / count
            options = "--by", "shop", "--model", bench.model, "--output", bench.scratch / "many.html", "--overwrite"
            yield [language, f"{count:,}", f"{size:.0f}", *_run("-m", "hf_sentiment", "report", source, *options)]


def _run(*arguments: str | Path) -> list[str]:
    # A child's peak memory starts at its parent's, so a small process stands between.
    launcher = "import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)\n"
    launcher += "_, status, use = os.wait4(child.pid, 0); print(use.ru_utime + use.ru_stime, use.ru_maxrss); "
    launcher += "sys.exit(bool(status))"
    started = time.perf_counter()
    command = [sys.executable, "-c", launcher, sys.executable, *map(os.fspath, arguments)]
    cpu, kilobytes = map(float, subprocess.check_output(command).split())
    return [f"{time.perf_counter() - started:.1f}", f"{cpu:.1f}", f"{kilobytes / 1024:,.0f}"]


SECTIONS = {"complaints": leading_complaints, "polarity": polarity, "findings": findings, "speed": speed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with corpora/, unseen/ and aspects/, each set in splits")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--split", default="test")
    parser.add_argument("--runs", type=int, default=20, help="of the shuffled and the planted test")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.data, given.split, given.model, hf_sentiment.load(given.model), Path(scratch), given.runs)
        for name in given.only:
            header, *rows = SECTIONS[name](bench)
            print(f"\n{format_table(header, rows)}", flush=True)


if __name__ == "__main__":
    main()
