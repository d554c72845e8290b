"""Model-written sentences for what review labels do not teach: negation, contrast, emoji, facts and single clauses.

The files `material/LANGUAGE-*.toml` are merged, and hold these tables:

    [slots]            name = "alternatives|between bars|or on lines", which may be empty and may use other {slots}
    [patterns.FAMILY]  its `share` of the generated rows, and alternatives under each label
    [sentences.FAMILY] under each label, one sentence a line; patterns may use them as {FAMILY.LABEL}
    [spellings]        word = "its stretched|and misspelt forms"
"""

import random
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

MATERIAL = Path(__file__).parent / "material"
LABELS = ("negative", "neutral", "positive")
MISSPELT_SHARE = 0.1
REPEATS_UNTIL_SPENT = 50

SLOT = re.compile(r"\{([\w.-]+)\}")
SPACE_BEFORE_MARK = re.compile(r" (?=[,.!?]+(?: |$))")
A_BEFORE_VOWEL = re.compile(r"\b([Aa]) (?=[aeiou]|hour|honest)(?!us[aeu]|uni[fqtv]|eu|one\b|once)")
SENTENCE_START = re.compile(r"(?:^|(?<=[.!?] ))[a-z]")
APOSTROPHE = re.compile(r"(?<=[a-zA-Z])'(?=[a-z])")
WORD = re.compile(r"(?<![\w'])[a-z]{2,}(?![\w'])")


class Example(NamedTuple):
    text: str
    label: str
    family: str


class Grammar:
    """The merged files of one language."""

    def __init__(self, language: str, folder: Path = MATERIAL) -> None:
        self.slots: dict[str, list[str]] = defaultdict(list)
        self.spellings: dict[str, list[str]] = {}
        self.patterns: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.shares: dict[str, float] = {}
        self.sentences: list[Example] = []
        paths = sorted(folder.glob(f"{language}-*.toml"))
        if not paths:
            raise ValueError(f"{folder} has no {language}-*.toml")
        for path in paths:
            self._merge(tomllib.loads(path.read_text(encoding="utf-8")))
        self._check()

    def _merge(self, tables: dict) -> None:
        for name, text in tables.get("slots", {}).items():
            self.slots[name] += _alternatives(text)
        for word, text in tables.get("spellings", {}).items():
            self.spellings[word] = _alternatives(text)
        for family, table in tables.get("patterns", {}).items():
            if "share" in table:
                self.shares[family] = table.pop("share")
            for label, text in table.items():
                self.patterns[family, label] += filter(None, _alternatives(text))
        for family, table in tables.get("sentences", {}).items():
            for label, text in table.items():
                self.slots[f"{family}.{label}"] += _lines(text)
                self.sentences += [Example(line, label, family) for line in _lines(text)]

    def _check(self) -> None:
        templates = [text for texts in (*self.slots.values(), *self.patterns.values()) for text in texts]
        labels = {label for _, label in self.patterns} | {sentence.label for sentence in self.sentences}
        faults = {
            "undefined slots": set(SLOT.findall("\n".join(templates))) - set(self.slots),
            "unknown labels": labels - set(LABELS),
            "families without a share": {family for family, _ in self.patterns} - set(self.shares),
        }
        for fault, names in faults.items():
            if names:
                raise ValueError(f"The material has {fault}: {', '.join(sorted(names))}")

    def fill(self, template: str, rng: random.Random) -> str:
        return SLOT.sub(lambda slot: self.fill(rng.choice(self.slots[slot[1]]), rng), template)

    def expansions(self, rng: random.Random) -> Iterator[Example]:
        """Distinct expansions, until every family has run out of them."""
        families = [family for family, _ in self.patterns]
        weights = {key: self.shares[key[0]] / families.count(key[0]) for key in self.patterns if self.shares[key[0]]}
        seen = {sentence.text for sentence in self.sentences}
        while weights:
            for family, label in rng.choices(list(weights), list(weights.values()), k=100):
                for _ in range(REPEATS_UNTIL_SPENT):
                    text = _tidy(self.fill(rng.choice(self.patterns[family, label]), rng))
                    if text and text not in seen:
                        seen.add(text)
                        yield Example(text, label, family)
                        break
                else:
                    weights.pop((family, label), None)


def generate(language: str, count: int, seed: int = 0, folder: Path = MATERIAL) -> list[Example]:
    """Up to `count` distinct examples, shuffled: the written sentences, and then expansions of the patterns.

    >>> generate("en", 60_000)
    """
    grammar, rng = Grammar(language, folder), random.Random(seed)
    vary = _vary_english if language == "en" else _vary_chinese
    examples: dict[str, Example] = {}
    written = rng.sample(grammar.sentences, len(grammar.sentences))
    expansions = grammar.expansions(rng)
    while len(examples) < count:
        if written:
            text, label, family = written.pop()
        elif expansion := next(expansions, None):
            text, label, family = expansion
            if language == "en" and rng.random() < MISSPELT_SHARE:
                text = misspell(text, grammar.spellings, rng)
        else:
            break
        text = vary(text, rng)
        examples.setdefault(text, Example(text, label, family))
    return rng.sample(list(examples.values()), len(examples))


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _alternatives(text: str) -> list[str]:
    return [part.strip() for part in "|".join(_lines(text)).split("|")]


def _tidy(text: str) -> str:
    return A_BEFORE_VOWEL.sub(r"\1n ", SPACE_BEFORE_MARK.sub("", " ".join(text.split())))


def misspell(text: str, spellings: dict[str, list[str]], rng: random.Random) -> str:
    """Respell one word. Plain words get typos too, or a typo would be a sign of opinion."""
    words = list(WORD.finditer(text))
    listed = [word for word in words if word[0] in spellings]
    long = [word for word in words if len(word[0]) >= 6]
    if listed and (not long or rng.random() < 0.8):
        word = rng.choice(listed)
        form = rng.choice(spellings[word[0]])
    elif long:
        word = rng.choice(long)
        form = rng.choice(_typos(word[0]))
    else:
        return text
    return text[: word.start()] + form + text[word.end() :]


def _typos(word: str) -> list[str]:
    """Only a few for each word, since a form must recur to be learnt."""
    middle = len(word) // 2
    head, letter, tail = word[:middle], word[middle], word[middle + 1 :]
    return [head + tail, head + letter * 2 + tail, head + tail[0] + letter + tail[1:], word + word[-1] * 2]


def _vary_english(text: str, rng: random.Random) -> str:
    if text[-1].isalnum():
        text += rng.choices(["", ".", "!", "...", "!!"], [42, 46, 8, 2, 2])[0]
    elif text[-1] == "?" and rng.random() < 0.2:
        text = text.rstrip("?")
    text = APOSTROPHE.sub(rng.choices(["'", "", "’"], [75, 15, 10])[0], text)
    return rng.choices([_sentence_case, str.lower, str.upper], [70, 26, 4])[0](text)


def _sentence_case(text: str) -> str:
    return SENTENCE_START.sub(lambda letter: letter[0].upper(), text)


def _vary_chinese(text: str, rng: random.Random) -> str:
    if text[-1].isalnum():
        text += rng.choices(["", "。", "！", "。。。", "！！", "~"], [48, 38, 8, 2, 2, 2])[0]
    elif text[-1] == "？" and rng.random() < 0.2:
        text = text.rstrip("？")
    return text.replace("，", rng.choices(["，", ",", " "], [82, 8, 10])[0])
