"""Names and defaults that pytest's options and the command line share."""

from collections.abc import Callable

FAKE_ENGINE = "fake"  # also the name of its model
ENGINES = ("typesafe", "openrouter", "local", "chat", FAKE_ENGINE)
MAX_COST = 5.0  # US dollars in one run
BUDGET_DIRECTORY = "jev_budget_directory"  # a key of xdist's `workerinput`, and of the controller's options
MAX_REPEATS = 100
# One function per pytest run in this process, innermost last. `Jev` has no access to pytest's configuration,
# so it passes each subject's unmasked evidence here, to be masked in the running test's report.
EVIDENCE_LISTENERS: list[Callable[[object], None]] = []

# The ini keys, in the order of `Layout`'s fields.
PATHS = {
    "jev_questions": ("questions", "the directory of questions"),
    "jev_known_bad": ("known_bad", "the directory of cases that the judge must fail"),
    "jev_thresholds": ("calibration/thresholds.yaml", "the file that pins the judge and its thresholds"),
    "jev_cases": ("calibration/cases", "the directory of labelled cases"),
    "jev_runs": ("calibration/runs", "the directory of calibration runs"),
    "jev_store": (".jev", "the directory of the log, the cache and reports"),
}
