"""Train, evaluate and publish review classifiers."""
