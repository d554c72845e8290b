"""Several models and the linear baselines on one split, ranked."""
