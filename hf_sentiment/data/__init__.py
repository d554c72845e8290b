"""Reviews in, from the files that people really have, and predictions out, in files that they can open."""
