"""What the built-in model is trained on, besides real reviews."""
