"""Writes evaluations into a bank, and revises its failed records."""
