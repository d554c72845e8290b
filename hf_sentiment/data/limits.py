"""Limits on input, well above real use."""

MAX_TEXT_CHARACTERS = 100_000
MAX_CLASSES = 1_000
MAX_WORKBOOK_BYTES = 1_000_000_000  # unpacked
