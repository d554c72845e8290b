"""The special tokens and marks of a word-vector model's vocabulary."""

import re

PAD, UNKNOWN, END = SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[END]")
PAD_ID, UNKNOWN_ID, END_ID = range(3)
WORD_EDGE = "▁"

SENTENCE_MARKS = ".!?;。\n"
CLAUSE_MARKS = ",:、"
CHINESE_RUN = re.compile("[\u3400-\u9fff]{2,}")
