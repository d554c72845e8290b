"""The phrases of a text that can be named as reasons: "not bad" and 不是很好, and never 的, "the" or a comma."""

import re
import unicodedata
from collections.abc import Iterator

_HAN = "\u3400-\u9fff"
_TOKEN = re.compile(rf"[{_HAN}]+|[^\W{_HAN}]+(?:['’-][^\W{_HAN}]+)*|\S|\n")

_NEGATION = r"not|no|never|hardly|barely|without|cannot|\w+n['’]t|[并並毫从從]?[不没沒无無]有?|未|[别別]"
_DEGREE = (
    r"very|too|so|quite|really|extremely|pretty|rather|fairly|super|absolutely|totally|highly|most|less"
    r"|很|太|挺|[蛮蠻]|超[级級]?|非常|特[别別]|比[较較]|相[当當]|十分|有[点點][儿兒]?|[极極]其?|最|更|真的?|[够夠]|[那这這怎][么麼]"
)
# These lie between a negation and what it denies: "not at all clean", 不是很好.
_BRIDGE = r"a|an|the|at|all|as|that|be|been|even|have|to|it|是|算|[会會]|能|再|也|要"
_FUNCTION = (
    r"and|or|but|of|in|on|for|with|from|by|is|are|was|were|am|has|had|do|does|did|i|we|you|he|she|they|me|us|them|my"
    r"|our|your|his|her|its|their|this|these|those|there|which|who|(?:i|we|you|they|it|that)['’]\w+"
    r"|[的地得了着著啊吧呢吗嗎呀哦啦嘛和与與跟在就都又还還有而且但把被]|[我你他她它][们們]?|[这這那一][个個]|[这這那]"
)
_CONNECTIVE = (
    r"though|although|however|yet|still|while|whereas|because|since|if|unless|when|than|then|also|therefore|thus"
    r"|despite|nevertheless|nonetheless|otherwise|besides|anyway"
    r"|才|[却卻]|[虽雖][然说說]?|[尽儘]管|即[使便]|不[过過]|可是|只是|然[而后後]|因[为為此]|所以|如果|或者?|[并並]且|以及"
)
_OPENS = re.compile(rf"(?:{_NEGATION}|{_DEGREE})(?:(?=[{_HAN}])(?:{_NEGATION}|{_DEGREE}|{_BRIDGE}))*")
_BRIDGES = re.compile(_BRIDGE)
_FILLER = f"{_DEGREE}|{_BRIDGE}|{_FUNCTION}|{_CONNECTIVE}"
_EMPTY = re.compile(rf"(?:{_FILLER})(?:(?=[{_HAN}])(?:{_FILLER}))?")


def find_phrases(text: str) -> list[tuple[int, int]]:
    """The start and end of each word, with the negations and adverbs that lead up to it. Marks stand alone."""
    phrases: list[tuple[int, int]] = []
    is_open = False
    for start, end in _words(text):
        word = _plain(text[start:end])
        joins = bool(phrases) and word[0].isalnum() and (is_open or (word == "了" and text[start - 1].isalnum()))
        phrases.append((phrases.pop()[0] if joins else start, end))
        is_open = bool(_OPENS.fullmatch(word) or (is_open and _BRIDGES.fullmatch(word)))
    return phrases


def says_something(phrase: str) -> bool:
    """False for punctuation and for a function word. An emoji says something."""
    has_content = any(character.isalnum() or unicodedata.category(character) == "So" for character in phrase)
    return has_content and not _EMPTY.fullmatch(_plain(phrase))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _words(text: str) -> Iterator[tuple[int, int]]:
    for token in _TOKEN.finditer(text):
        if not re.match(f"[{_HAN}]", token[0]):
            yield token.span()
            continue
        import rjieba  # loading its dictionary would slow the answer to an English text

        for _, start, end in rjieba.tokenize(token[0]):
            yield token.start() + start, token.start() + end
