"""The embedded engine: an open model on the CPU.

`engine`, `pins`, `prompt`, `answers` and `heads` import without the extra `[local]`; the rest needs it.
"""
