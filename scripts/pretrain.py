"""Rebuild the built-in model from a pool of labelled reviews. Each finished stage is kept, and not repeated."""

import argparse
import logging
from pathlib import Path

import pandas
from pretraining.first_vectors import write_vectors
from pretraining.packing import pack
from pretraining.pool import read_pool, written
from pretraining.student import MOST_WORDS, train_student
from pretraining.teacher import label_clauses, train_teacher

from hf_sentiment.saved.locating import BUILTIN_FOLDER


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, help="the Parquet files that the built-in model's card lists")
    parser.add_argument("--work", type=Path, default=Path("runs/pretraining"))
    parser.add_argument("--output", type=Path, default=BUILTIN_FOLDER)
    parser.add_argument("--precision", choices=["bf16", "no"], default="bf16", help="the teacher's")
    arguments = parser.parse_args()
    work, precision = arguments.work, arguments.precision
    teacher, clauses, vectors = work / "teacher", work / "clauses.parquet", work / "vectors.bin"

    work.mkdir(parents=True, exist_ok=True)
    pool, validation = read_pool(arguments.pool)
    if not teacher.exists():
        train_teacher(pool, validation, teacher, precision)
    if not clauses.exists():
        label_clauses(pool, teacher, precision).to_parquet(clauses)
    if not vectors.exists():
        write_vectors([*pool.text, *written(20_000).text], MOST_WORDS, teacher, precision, vectors)
    student = train_student(pool, validation, pandas.read_parquet(clauses), vectors, work / "student")
    pack(student.folder, pool.text.str[:1000].tolist()[::3], validation, arguments.output)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_sentiment").setLevel(logging.INFO)
    main()
