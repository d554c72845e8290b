"""A model's folder, read without torch or transformers."""
