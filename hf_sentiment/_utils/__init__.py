"""Plumbing that knows nothing of reviews or models."""
