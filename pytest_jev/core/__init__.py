"""Questions, subjects, answers, thresholds and verdicts. Pure: no I/O."""
