"""The words that change the sense of those around them, and how far they reach."""

from typing import Any

from tokenizers import Tokenizer

from hf_sentiment.text.symbols import CLAUSE_MARKS, SENTENCE_MARKS
from hf_sentiment.text.vocabulary import word_ids

_NEGATIONS = """
    not no never none nothing nobody nowhere neither nor without hardly barely scarcely rarely seldom zero cannot
    don't doesn't didn't isn't aren't wasn't weren't won't wouldn't can't couldn't shouldn't haven't hasn't hadn't ain't
    dont doesnt didnt isnt arent wasnt werent wont wouldnt cant couldnt shouldnt havent hasnt hadnt aint
    不 没 没有 未 无 别 非 唔 冇 木有 不是 不会 不太 不够 不算 不能 不怎么 不用 不要 不再 不大 并不 并非 并未
    从不 从未 从没 毫无 毫不 绝不 没什么 没啥 没法 无法 谈不上 算不上 称不上 说不上
    不觉得 不想 不敢 不到 不出 不了
"""
_TURNS = "but however yet nevertheless nonetheless 但 但是 不过 可是 然而 却 结果 可惜 没想到 好在"
_CONCESSIONS = (
    "although though despite spite except apart aside while whilst 虽然 虽 虽说 尽管 即使 即便 除了 本以为 本来 原本"
)


def find_scopes(tokenizer: Tokenizer) -> tuple[dict[str, Any], ...]:
    """For the config: the negated words, those before and after a turn such as "but", and those conceded."""

    def ids(words: list[str]) -> list[int]:
        return sorted({token for token in word_ids(tokenizer, words) if token is not None})

    turns, sentence_ends = ids(_TURNS.split()), ids([*SENTENCE_MARKS])
    clause_ends = sentence_ends + ids([*CLAUSE_MARKS])
    return (
        {"cues": ids(_NEGATIONS.split()), "stops": clause_ends + turns, "reach": 8},
        {"cues": turns, "stops": [], "reach": -20},
        {"cues": turns, "stops": sentence_ends, "reach": 20},
        {"cues": ids(_CONCESSIONS.split()), "stops": clause_ends + turns, "reach": 14},
    )
