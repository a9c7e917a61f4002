"""Reads users' files into core records, with line numbers.

The errors for questions, thresholds and known-bad cases are hash input when a base's rules cannot be read.
"""
