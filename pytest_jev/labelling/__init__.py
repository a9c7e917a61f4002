"""Collects people's labels and stores them as cases."""
