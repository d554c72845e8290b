"""What the name of a column suggests. A name only chooses among the columns whose content fits."""

import re

from hf_sentiment.data.cells import name_key

_WHOSE = r"(customer|user|guest|product|verified|用[户戶]|[顾顧住游遊]客|客[户戶]|[买買]家|商品)?"
_REVIEW = (
    r"(review|comment)s?(text|body|content)?|texts?|texta|contents?|sentences?|[内內]容|正文|句子"
    r"|([评評][论論价價语語]|[点點短影初][评評]|文本)([内內]容|文本|正文|详情)?"
)
_REMARK = r"body|message|feedback|tweet|phrase|document|opinion|pros|cons|留言|反[馈饋]|意[见見]|建[议議]|感受"
_TITLE = r"title|summary|headline|subject|[标標][题題]|摘要|追[评評]([内內]容)?"
_SELLER = r"owner|seller|merchant|developer|manage(r|ment)"
_REPLY = rf".*(repl(y|ies)|({_SELLER}|shop|hotel)s?(response|answer)|responsefrom|[回答][复覆]).*|({_SELLER})s?comment"
_FACT = (
    r"name|user|author|reviewer|date|time|timestamp|url|link|address|location|city|country|product|hotel|shop"
    r"|名[称稱]?|昵称|用[户戶]|作者|[编編序单單][号號]|日期|[时時][间間]|地址|城市|商品|酒店|店[铺鋪]|[规規]格"
    r"|sku|variation|product(title|description)|房型"
)
_LABEL = (
    r"labels?|sentiment(label)?|polarity|(情感|情[绪緒])?[标標][签籤注註]"
    r"|情感([倾傾]向|[极極]性|[类類][别別]|分[类類])?"
)
_RATING = r"ratings?|score|stars?|grade|[评評打得]分|分[数數]|星[级級数數]"
_OVERALL = rf"(reviews?|star|user|overall|total|[总總][体體]?|[综綜]合|整[体體]|用[户戶])?({_RATING})|overall|[总總]分"
_VERDICT = r"verdict|recommend(ed|ation)?|votedup|liked|yourate.*|feedback|[评評][价價]|推[荐薦]|[满滿]意度?"
_CATEGORY = r"category|[类類][别別]|分[类類]"
_TALLY = r".*(verified|helpful|useful|funny|votes?|likes|count|有用|[点點][赞讚]|[数數]量?)(purchase)?"
_OTHER_FLAG = r"(is|has|是否)(?!.*(pos|neg|good|bad|spam|[好差][评評])).*"
_QUESTION = re.compile(r"(\S+\s+){3}\S|[?？]\s*$|[您你请請].{6}")  # a survey's, which can end in any word

# Each role's patterns over `name_key`, best first.
_TEXT_NAMES = (f"{_WHOSE}({_REVIEW})", f"{_WHOSE}({_REMARK})", f".*({_REVIEW}|{_REMARK})")
_LABEL_NAMES = (
    f"{_LABEL}|.*sentiment",
    f"{_OVERALL}|class|target|emotion|情[绪緒]",
    f".*({_LABEL}|{_RATING}|{_VERDICT})",
)
UNNAMED = 3  # the rank of a name that says nothing


def text_rank(name: str) -> int | None:
    """0 for the likeliest names of reviews, and None for those of other prose, such as replies and addresses."""
    if not _QUESTION.search(name[:200]) and _matches(f"{_REPLY}|.*({_FACT})", name):
        return None
    if _matches(".*response.*", name):  # a buyer's in a survey, and the seller's in a shop
        return UNNAMED
    return UNNAMED + 1 if _matches(f".*({_TITLE})", name) else _rank(_TEXT_NAMES, name)


def label_rank(name: str) -> int | None:
    """0 for `label`, 1 for `rating`, 2 for `food_rating`, and None for the names of counts, ids and other flags."""
    rank = _rank(_LABEL_NAMES, name)
    return None if rank == UNNAMED and _matches(f"{_TALLY}|{_OTHER_FLAG}|.*id", name) else rank


def is_rating_name(name: str) -> bool:
    return _matches(f".*({_RATING})|{_OVERALL}", name)


def is_category_name(name: str) -> bool:
    return _matches(_CATEGORY, name)


def is_usual_name(name: str) -> bool:
    """Whether a cell reads like the name of any column of an export."""
    fact = f"(review|order|[订訂]|[评評][论論价價])?(id|{_FACT}|{_TITLE}){{1,2}}"
    return _matches(f"{fact}|{_CATEGORY}|{_REPLY}|{_TEXT_NAMES[-1]}|{_LABEL_NAMES[-1]}", name)


def _rank(patterns: tuple[str, ...], name: str) -> int:
    return next((rank for rank, pattern in enumerate(patterns) if _matches(pattern, name)), UNNAMED)


def _matches(pattern: str, name: str) -> bool:
    # A repeated header has become `label_2`, and is as good a candidate as `label`.
    return len(name) < 60 and bool(re.fullmatch(pattern, name_key(name.removesuffix("_2"))))
