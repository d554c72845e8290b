"""The sections of benchmark.py. Each yields a table's header, and then its rows."""
