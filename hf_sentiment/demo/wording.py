"""Everything that the demo says, in English and in Chinese."""

import gradio as gr
from markupsafe import Markup

# The keys share a namespace with Gradio's own, which has `file`, `upload` and `common`, among others.
_PHRASES = {
    "title": ("Review classifier", "评论分类器"),
    "subtitle": (
        "See how a model labels a review, and which words decide it.",
        "看看模型如何判断一条评论，以及哪些词起了作用。",
    ),
    "review_tab": ("One review", "单条评论"),
    "file_tab": ("A file", "批量文件"),
    "model_tab": ("The model", "模型表现"),
    # One review
    "review": ("Review", "评论"),
    "classify": ("Classify", "开始分类"),
    "examples": ("Examples", "示例"),
    "review_hint": ("Type a review, or pick an example.", "输入一条评论，或选择一个示例。"),
    "too_long": ("That review is over the limit of {:,} characters.", "评论超过了 {:,} 个字符的上限。"),
    "towards": ("for {}", "支持“{}”"),
    "against": ("against {}", "反对“{}”"),
    "shading": ("A stronger colour means that the word matters more.", "颜色越浓，该词的影响越大。"),
    # A file
    "reviews_file": ("File of reviews", "评论文件"),
    "model": ("Model", "模型"),
    "options": ("Options", "选项"),
    "text_column": ("Column of the reviews (detected if empty)", "评论所在的列（留空则自动识别）"),
    "encoding": ("Encoding, such as gbk (detected if empty)", "编码，如 gbk（留空则自动识别）"),
    "label_file": ("Label the file", "标注文件"),
    "download": ("Download the labelled file", "下载标注结果"),
    "file_hint": (
        "Upload a CSV, Excel, JSON Lines, Parquet or text file of up to {} MB. It is deleted after about an hour.",
        "上传不超过 {} MB 的 CSV、Excel、JSON Lines、Parquet 或文本文件。文件约一小时后删除。",
    ),
    "file_refused": ("This file cannot be labelled.", "无法标注这个文件。"),
    "shares": ("Labels of {:,} reviews", "{:,} 条评论的标签分布"),
    "blanks": ("Left blank ", "留空的行："),
    "drivers": ("Words that drive each label", "影响各标签的词"),
    "drivers_note": ("From the first {:,} characters of {:,} of the reviews.", "取自 {1:,} 条评论的前 {0:,} 个字符。"),
    "doubtful": ("Least certain reviews", "最没把握的评论"),
    # The model
    "no_figures": ("This model has no record of its training.", "这个模型没有训练记录。"),
    "accuracy": ("Accuracy", "准确率"),
    "agreement with the teacher": ("Agreement with the teacher", "与教师模型的一致率"),
    "macro_f1": ("Macro-F1", "宏平均 F1"),
    "baseline": ("Linear baseline", "线性基线"),
    "test": (
        "On {:,} test reviews. 95% interval: {:.1%} to {:.1%}.",
        "基于 {:,} 条测试集评论。95% 置信区间：{:.1%} 至 {:.1%}。",
    ),
    "validation": (
        "On {:,} validation reviews, which also tuned the model. 95% interval: {:.1%} to {:.1%}.",
        "基于 {:,} 条验证集评论（也用于调整模型）。95% 置信区间：{:.1%} 至 {:.1%}。",
    ),
    "label": ("Label", "标签"),
    "precision": ("Precision", "精确率"),
    "recall": ("Recall", "召回率"),
    "reviews": ("Reviews", "评论数"),
}

# Model-written, and from no corpus.
EXAMPLES = {
    "zh": [
        "房间很干净，前台也很热情，就是晚上有点吵。",
        "等了一个小时才上菜，又贵又难吃，再也不来了。",
        "劇情緊湊，演員的表現也很精彩，值得推薦！",
    ],
    "en": [
        "A spotless room and friendly staff, though the street was noisy.",
        "We waited an hour for a cold, overpriced meal. Never again.",
        "The plot is thin, but the acting is wonderful.",
    ],
}

_ENGLISH, _CHINESE = ({key: pair[side] for key, pair in _PHRASES.items()} for side in (0, 1))

# For Gradio's own components, which follow the browser's language.
translated = gr.I18n(en=_ENGLISH, **dict.fromkeys(("zh", "zh-CN", "zh-TW"), _CHINESE))


def say(key: str, *values: object) -> Markup:
    """For our HTML: both languages, of which the style sheet shows the page's."""
    english, chinese = (phrase.format(*values) for phrase in _PHRASES[key])
    return Markup('<span class="in-english">{}</span><span class="in-chinese">{}</span>').format(english, chinese)
