"""Real clauses, edited by rule: negated, contrasted or misspelt. They bring the words that patterns lack."""

import random
import re
from collections.abc import Iterator

import pandas
import rjieba

from pretraining.generator import misspell

OPPOSITE = {"negative": "positive", "positive": "negative"}
SURE = 0.85

_IS_PLAIN = {  # one opinion, with nothing in it that is negated, conceded or joined
    "en": re.compile(
        r"(?!.*(\b(not|no|never|nothing|none|without|hardly|barely|and|or|but|though|although|if|because|when|than|only"
        r"|that|which|dont|cant|wont|doesnt|didnt|isnt)\b|n['’]t))[a-z' ]{8,60}",
        re.IGNORECASE,
    ),
    "zh": re.compile(r"(?!.*[不没无别未非虽但却就是还也又而真么吗])[\u4e00-\u9fff]{3,10}"),
}
_DEGREE = r"(?:very |so |really |just |pretty |quite |extremely |absolutely |totally |a bit |a little |kind of )*"
_NEGATIONS = {
    "en": [
        (
            rf"\b(is|was|are|were) {_DEGREE}",
            r"\1 not |\1n't |\1 never |\1 not at all |\1 far from |\1 hardly |\1 no longer ",
        ),
        (
            r"^(the \w+|it|they|i|we) (?!was|has|is)(\w{3,}(?:ed|s)|broke|fell|lost|felt|got|made)\b",
            r"\1 never \2|\1 no longer \2",
        ),
        (r"\b(there (?:is|was|are|were)|had|has|have) (?:an?|some|many|a lot of) ", r"\1 no |\1 zero "),
        (r"^the (\w+s) (?=were|are|\w+ed\b)", r"none of the \1 |not one of the \1 "),
        (
            r"^(?=(?:the \w+|it|they|this) (?:is|was|are|were) )",
            "I don't think |I wouldn't say |can't say |I never felt ",
        ),
    ],
    "zh": [
        (
            r"(?:比较|有点|有些|特别|非常|十分|超级|很|太|挺)(\w+?)[了的啊]?$",
            r"不\1|一点也不\1|一点都不\1|并不\1|不算\1|不是很\1|不怎么\1|不会\1|没那么\1|从来不\1",
        ),
        (r"(?<![所只具])有(?![点些])(\w+?)了?$", r"没有\1|没\1|完全没有\1|没什么\1|从没有\1"),
        (r"^(?=\w+(?:很|太))(\w+?)(?:很|太)(\w+?)了?$", r"没觉得\1\2|不觉得\1\2|\1说不上\2"),
    ],
}
_BEFORE_CHINESE_VERB = ["没", "没有", "从没", "再也没", "不会", "一直没", "从来不", "也不会", "居然没"]
_CONTRASTS = {
    "en": "{0}, but {1}|{0} but {1}|although {0}, {1}|{1}, even though {0}|{0}. However, {1}|{0}, yet {1}"
    "|while {0}, {1}",
    "zh": "{0}，但是{1}|虽然{0}，但{1}|{0}，不过{1}|{0}，可是{1}|虽说{0}，可{1}|本以为{0}，结果{1}|尽管{0}，{1}"
    "|{0}，然而{1}|{0}，没想到{1}",
}


def edited(clauses: pandas.DataFrame, contrasts: int, misspellings: int) -> pandas.DataFrame:
    """`clauses` has `text`, `label`, `score` and `source`. The counts are for each language."""
    rng, rows = random.Random(0), []
    for language, own in clauses[clauses.score >= SURE].groupby(clauses.source.str[:2]):
        polar = own[own.label != "neutral"]
        plain = polar[polar.text.map(lambda text: bool(_IS_PLAIN[language].fullmatch(text)))]  # noqa: B023
        for text, label in zip(plain.text, plain.label, strict=True):
            # Reviews negate praise often enough. It is the negated complaint that they rarely teach.
            forms = sorted({form for _ in range(3) for form in _negated(text, language, rng)})
            rows += [
                (form, OPPOSITE[label]) for form in rng.sample(forms, min(len(forms), 3 if label == "negative" else 1))
            ]
        rows += _contrasted(polar[polar.text.str.len() <= (60 if language == "en" else 14)], language, contrasts, rng)
        if language == "en":
            chosen = own[own.text.str.len() <= 60].sample(misspellings, replace=True, random_state=0)
            rows += [(misspell(text, {}, rng), label) for text, label in zip(chosen.text, chosen.label, strict=True)]
    return pandas.DataFrame(rows, columns=["text", "label"]).drop_duplicates("text")


def _negated(text: str, language: str, rng: random.Random) -> Iterator[str]:
    for pattern, replacements in _NEGATIONS[language]:
        form, count = re.subn(pattern, rng.choice(replacements.split("|")), text, count=1, flags=re.IGNORECASE)
        if count:
            yield form
    if language == "zh" and text.endswith("了") and not re.search("[很太挺]", text):
        words = rjieba.tag(text[:-1])
        if len(verbs := [index for index, (_, tag) in enumerate(words) if tag in ("v", "a")]) == 1:
            parts = [word for word, tag in words if tag != "d"]
            parts.insert(parts.index(words[verbs[0]][0]), rng.choice(_BEFORE_CHINESE_VERB))
            yield "".join(parts)


def _contrasted(polar: pandas.DataFrame, language: str, count: int, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Two clauses of one source, of which the main one decides."""
    by_kind = {kind: rows.text.tolist() for kind, rows in polar.groupby(["source", "label"])}
    for source in polar.source.sample(count, replace=True, random_state=0):
        label = rng.choice(list(OPPOSITE))
        conceded, main = rng.choice(by_kind[source, OPPOSITE[label]]), rng.choice(by_kind[source, label])
        yield rng.choice(_CONTRASTS[language].split("|")).format(conceded.rstrip(".!"), main.rstrip(".!")), label
