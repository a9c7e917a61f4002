"""Reads subjects from git, CI events and banks of records."""
