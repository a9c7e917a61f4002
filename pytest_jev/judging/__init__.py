"""The one pipeline, from a subject to its verdicts. The only caller of an engine."""
