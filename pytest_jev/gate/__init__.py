"""The items of a run, their reports and its summary, shared by pytest and `pytest-jev check`."""
