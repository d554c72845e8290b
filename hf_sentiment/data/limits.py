"""Limits on input, well above real use."""

MAX_TEXT_CHARACTERS = 100_000
MAX_CLASSES = 1_000
MAX_COLUMNS = 16_384
MAX_LINE_BYTES = 10_000_000
MAX_JSON_BYTES = 200_000_000  # of one document, which is read whole
MAX_JSON_DEPTH = 100
MAX_WORKBOOK_BYTES = 1_000_000_000  # unpacked, with a repeated text counted each time
MAX_SHEET_CELLS = 20_000_000  # empty ones included
MAX_ARCHIVE_BYTES = 5_000_000_000  # unpacked
MAX_ARCHIVE_GROWTH = 100  # times the packed size, counted as at least 1 MB
MAX_ARCHIVE_FILES = 200_000
MAX_ARCHIVE_DEPTH = 3
