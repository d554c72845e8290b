import re
from collections import Counter

import pytest
from pretraining.generator import MATERIAL, Grammar, generate

LANGUAGES = sorted({path.name.split("-")[0] for path in MATERIAL.glob("*.toml")})
NUMBERS = f'[slots]\nn = "{"|".join(map(str, range(100)))}"\n'


@pytest.fixture
def generated(tmp_path):
    def run(*files, count=100):
        for number, text in enumerate(files):
            (tmp_path / f"en-{number}.toml").write_text(text, encoding="utf-8")
        return generate("en", count, folder=tmp_path)

    return run


def bare(examples):
    return {example.text.lower().rstrip(".!") for example in examples}


def test_files_merge_and_expand_into_tidy_text(generated):
    examples = generated(
        '[slots]\nvery = "|very"\nkind = "awful"\n[patterns.plain]\nshare = 1\nnegative = "a {very} {kind} room"',
        '[slots]\nkind = """\n{other}\n"""\nother = "useless"',
        count=4,
    )
    assert bare(examples) == {"an awful room", "a very awful room", "a useless room", "a very useless room"}


def test_sentences_stand_alone_and_fill_patterns_until_they_run_out(generated):
    examples = generated(
        '[sentences.facts]\nneutral = "it came"\n[patterns.late]\nshare = 1\nnegative = "{facts.neutral} late"'
    )
    assert sorted((text.lower().rstrip(".!"), label, family) for text, label, family in examples) == [
        ("it came", "neutral", "facts"),
        ("it came late", "negative", "late"),
    ]


def test_families_follow_their_shares_and_split_them_evenly_among_labels(generated):
    large = '[patterns.large]\nshare = 0.8\npositive = "p {n} {n}"\nnegative = "n {n} {n}|m {n} {n}|o {n} {n}"\n'
    small = '[patterns.small]\nshare = 0.2\nneutral = "x {n} {n}"'
    counts = Counter(example.label for example in generated(NUMBERS + large + small, count=2000))
    assert counts == pytest.approx({"positive": 800, "negative": 800, "neutral": 400}, abs=70)


def test_about_a_tenth_of_english_rows_are_respelt(generated):
    material = '[spellings]\ngood = "gooood"\n[patterns.plain]\nshare = 1\npositive = "good {n} {n}"'
    texts = bare(generated(NUMBERS + material, count=2000))
    assert 150 < sum("gooood" in text for text in texts) < 250


@pytest.mark.parametrize(
    ("material", "message"),
    [
        ('[slots]\nthing = "{missing}"', "undefined slots: missing"),
        ('[sentences.facts]\nnuetral = "it came"', "unknown labels: nuetral"),
        ('[patterns.plain]\nneutral = "it came"', "without a share: plain"),
    ],
)
def test_a_fault_in_the_material_is_named(generated, material, message):
    with pytest.raises(ValueError, match=message):
        generated(material)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_material_gives_distinct_filled_rows_that_depend_on_the_seed_alone(language):
    examples = generate(language, 5000)
    assert len({example.text for example in examples}) == 5000
    assert not [example for example in examples if re.search(r"\{\w", example.text)]
    assert examples == generate(language, 5000) != generate(language, 5000, seed=1)


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_written_sentence_has_two_labels(language):
    labels = Counter(text for text, _ in {sentence[:2] for sentence in Grammar(language).sentences})
    assert [text for text, count in labels.items() if count > 1] == []
