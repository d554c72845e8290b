"""Texts to tokens and word vectors."""
