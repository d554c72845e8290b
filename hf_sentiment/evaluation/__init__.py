"""Metrics, baselines, comparisons and plots."""
