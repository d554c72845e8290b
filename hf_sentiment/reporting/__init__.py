"""Scored reviews to a report: shares, topics, findings, and the page and workbook that show them."""
