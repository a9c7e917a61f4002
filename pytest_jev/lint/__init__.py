"""Finds questions that a model will answer badly, without asking one."""
