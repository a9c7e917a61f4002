"""The engines, which answer requests."""
