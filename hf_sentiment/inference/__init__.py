"""Loading models, scoring and explaining texts, and export."""
