"""The pytest side of a judged run."""
