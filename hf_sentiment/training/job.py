"""The work before training, which one process does for them all: from the user's data to a model and its rows."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from hf_sentiment._utils.progress import Stopwatch
from hf_sentiment.data.corpus import Corpus, read_corpus
from hf_sentiment.data.labels import parse_renaming
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.splits import split_corpus
from hf_sentiment.hub.card import has_builtin_terms
from hf_sentiment.inference.torch_backend import choose_device, own_logits
from hf_sentiment.saved.locating import BUILTIN
from hf_sentiment.saved.output import work_folder
from hf_sentiment.saved.record import DataFacts
from hf_sentiment.saved.saved_model import read_seen_texts
from hf_sentiment.training import recipe
from hf_sentiment.training.dataset import Dataset, Rows, gather, only_chinese, read_unlabelled, taught
from hf_sentiment.training.depth import choose_depth
from hf_sentiment.training.encoder_loading import keep_layers
from hf_sentiment.training.identity import begin_or_resume, has_finished, identify
from hf_sentiment.training.initialization import Model, initialise
from hf_sentiment.training.relation import Relation, fit_relation
from hf_sentiment.training.settings import Destination, Settings, Sizes
from hf_sentiment.training.starting_point import FEW_ROWS, StartingPoint, choose_starting_point, rows_to_relate
from hf_sentiment.training.teaching import Teacher

logger = logging.getLogger(__name__)

Plan = Literal["holdout", "folds", "corrections"]


@dataclass(frozen=True)
class Job:
    settings: Settings  # with none left open
    plan: Plan
    model: Model
    tokenizer: Any
    starts_trained: bool
    from_builtin: bool  # at any remove
    dataset: Dataset
    facts: DataFacts
    inherited_texts: np.ndarray  # keys of those that the starting point or the teacher learned from
    cache: Path  # for a frozen encoder's states

    def relation(self, model: Model, rows: Rows) -> Relation:
        """Between the starting point's labels and the data's."""
        rows = rows_to_relate(rows, model.config.encoder_config is not None)
        known = [model.config.id2label[index] for index in range(model.config.num_labels)]
        return fit_relation(own_logits(model, rows.tokens), rows.class_ids, known, self.dataset.labels)


def prepare(
    data: Any, reading: ReadOptions, given: Settings, sizes: Sizes, to: Destination, output: Path, watch: Stopwatch
) -> Job | None:
    """None if the run to resume had already finished."""
    start, settings = choose_starting_point(given, sizes)
    recipe.check_architecture(str(settings.model), given, sizes)
    with watch("reading"):
        teacher = Teacher(str(settings.teacher), reading, work_folder(output), to.device) if settings.teacher else None
        corpus, has_labels = teacher.read(data) if teacher else (read_corpus(data, reading), True)
        pool = read_unlabelled(settings)
        identity = identify(given, sizes, corpus, pool) | {"--labels": repr(parse_renaming(reading.labels))}
    if to.resume and has_finished(output, identity):
        return None
    begin_or_resume(output, identity, to)

    corpus = teacher.label(corpus) if teacher and not has_labels else corpus
    plan, start, dataset = _choose_plan(corpus, pool, settings, start)
    dropped = {}
    if settings.chinese_only:
        rows_before, dataset = dataset.rows_to_learn, only_chinese(dataset)
        dropped["not Chinese"] = rows_before - dataset.rows_to_learn
        logger.warning("Dropped %s training reviews that are not Chinese.", f"{dropped['not Chinese']:,}")
    facts = dataset.facts(corpus, reading.dataset_config, dropped)
    if teacher:
        dataset = taught(dataset, teacher, has_labels)

    starts_trained = bool(start and start.is_whole)
    settings = replace(settings, from_model=(given.from_model or BUILTIN) if start else None)
    settings = recipe.complete(
        settings, corpus.language, dataset.class_counts, to.device, plan, starts_trained, bool(dataset.unlabelled)
    )
    counts = ", ".join(f"{split['rows']:,} {name}" for name, split in facts["splits"].items())
    origin = f", from {'' if starts_trained else 'the word vectors of '}{settings.from_model}," if start else ""
    logger.info("Training %s%s on %s reviews", settings.model, origin, counts)

    model, tokenizer, dataset = initialise(settings, sizes.chosen(), dataset, start, watch)
    settings = replace(settings, scopes=bool(model.config.scopes))  # they come with a starting point
    cache = Path(to.cache or work_folder(output)).expanduser()
    cache.mkdir(parents=True, exist_ok=True)
    if settings.freeze_encoder and not (settings.encoder_layers or start or settings.recipe == "plain"):
        with watch("encoding"):
            model.to(choose_device(to.device, is_transformer=True))
            depth = choose_depth(model, *dataset.folds[0], settings.precision, cache)
        settings = replace(settings, encoder_layers=depth)
        keep_layers(model.cpu(), depth)
    # A model that keeps its task also keeps the scripts that it could read.
    earlier = start.classifier.scripts if start and starts_trained else []
    model.config.scripts = tuple(dict.fromkeys([*facts["scripts"], *earlier]))
    parents = [each.classifier.folder for each in (start, teacher) if each]
    inherited = [keys for keys in map(read_seen_texts, parents) if keys is not None]
    inherited_texts = np.concatenate([np.empty(0, np.uint64), *inherited])
    from_builtin = bool(start and has_builtin_terms(start.classifier.folder))
    return Job(settings, plan, model, tokenizer, starts_trained, from_builtin, dataset, facts, inherited_texts, cache)


def _choose_plan(
    corpus: Corpus, pool: pa.Table, settings: Settings, start: StartingPoint | None
) -> tuple[Plan, StartingPoint | None, Dataset]:
    """Also gives as much of the starting point as suits the data, and the rows as the plan needs them."""
    is_taught, is_split_fixed = bool(settings.teacher), settings.split_seed is not None
    if start and not is_taught and not is_split_fixed and start.is_corrected_by(corpus):
        logger.info(
            "The model gets many of these reviews wrong, or they have one label: they are taken as corrections."
        )
        if unused := len(pool) + len(corpus.unlabelled):
            logger.warning("Corrections learn from no unlabelled text, so %s reviews are left out.", f"{unused:,}")
        (rows,) = corpus.splits.values()
        return "corrections", start, gather({"train": rows}, start.classifier.labels, pool[:0])

    splits = split_corpus(corpus, settings.shares, settings.seed_of_split)
    if len(corpus.unlabelled) and (is_taught or not recipe.may_be_transformer(settings)):
        logger.info("The %s reviews with a blank label serve as unlabelled text.", f"{len(corpus.unlabelled):,}")
        pool = pa.concat_tables([corpus.unlabelled, pool])
    dataset = gather(splits, corpus.labels, pool)

    together = dataset.for_cross_validation()
    learnt = only_chinese(together) if settings.chinese_only else together
    start = start and start.suited_to(learnt)
    is_quick = start and start.is_whole and not start.saved.is_transformer and not is_taught
    # Runs that share a split and score no test are compared on validation, so they must not learn from it.
    keeps_validation = is_split_fixed and not (settings.test and dataset.test)
    if is_quick and len(learnt.train) < FEW_ROWS and not keeps_validation:
        return "folds", start, together
    return "holdout", start, dataset
