"""The labelling queue in a terminal. It hides the model's answer, which would bias the labeller."""

import getpass
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

import click
from rich.console import Console
from rich.text import Text

from pytest_jev.core.cases import Origin
from pytest_jev.core.errors import InputError
from pytest_jev.core.questions import FieldExpect
from pytest_jev.core.serialization import format_count, format_line
from pytest_jev.labelling.agreement import describe_agreement
from pytest_jev.labelling.case_writer import has_reason, save_label
from pytest_jev.labelling.excerpts import extract_excerpts
from pytest_jev.labelling.tasks import VERDICT_CHOICES, Choice, Task
from pytest_jev.parsers.project import Project
from pytest_jev.sources.git import Git

# Control and bidirectional characters in evidence must not reach the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_DIFF_STYLES = {"diff ": "bold", "+++": "dim", "---": "dim", "@@": "cyan", "+": "green", "-": "red"}
_LINE_KEYS = {"j": 1, "\x1b[b": 1, "\xe0p": 1, "k": -1, "\x1b[a": -1, "\xe0h": -1}  # arrows: ANSI, Windows
_PAGE_KEYS = {" ": 1, "\x1b[6~": 1, "\xe0q": 1, "b": -1, "\x1b[5~": -1, "\xe0i": -1}


def get_labeller_name(project: Project) -> str:
    try:
        return format_line(Git(project.layout.root).read_output("config", "user.name"))
    except InputError:
        return getpass.getuser()


def prompt_for_labels(
    project: Project, tasks: Sequence[Task], by: str, reviews: Iterable[tuple[Task, int]] = ()
) -> None:
    """Prompt for a backtest's `reviews`, each with the remaining count, and then for `tasks`."""
    titled = chain(
        ((task, f"Review {index}, up to {count} left") for index, (task, count) in enumerate(reviews, 1)),
        ((task, f"{index} of {len(tasks)}") for index, task in enumerate(tasks, 1)),
    )
    saved = _run_queue(project, titled, by)
    commit = f"; commit {project.layout.format_path(project.layout.cases)}" if saved else ""
    click.echo(f"\nSaved {format_count(len(saved), 'label')}{commit}.")
    if any(task.origin == Origin.BACKTEST for task in saved):
        click.echo("Run `pytest --jev-calibrate --jev-offline` to refit the thresholds. It sends no request.")
    elif tasks:
        click.echo(describe_agreement(Project(project.layout)))


def _run_queue(project: Project, tasks: Iterable[tuple[Task, str]], by: str) -> list[Task]:
    """Show each task under its title, save its label at once, and return the labelled tasks."""
    console, previous_hash = Console(highlight=False, markup=False, emoji=False), ""
    saved: list[Task] = []
    pass_reasons: dict[str, str] = {}  # by question id: the last reason for a pass
    with suppress(KeyboardInterrupt, EOFError, click.Abort):
        for task, title in tasks:
            suffix = ", same evidence" if task.query.evidence_hash == previous_hash else ""
            screen, previous_hash = _Screen(console, task, title + suffix), task.query.evidence_hash
            while choice := screen.read_choice():
                reason = task.get_default_reason(choice.verdict) or _prompt_for_reason(
                    task, choice, pass_reasons
                )
                if has_reason(reason):
                    save_label(project, task.subject, task.create_label(choice, reason, by))
                    saved.append(task)
                    break
    return saved


def _prompt_for_reason(task: Task, choice: Choice, pass_reasons: dict[str, str]) -> str:
    question_id, default = task.query.question.id, ""
    if task.suggestion and task.suggestion.verdict == choice.verdict:
        default = task.suggestion.reason
    elif choice.verdict == "pass":
        default = pass_reasons.get(question_id, "")
    hint = f'Enter for "{format_line(default, 40)}", - to go back' if default else "Enter to go back"
    reason: str = click.prompt(f"Why {choice.verdict}? ({hint})", default=default, show_default=False)
    if choice.verdict == "pass" and has_reason(reason):
        pass_reasons[question_id] = reason
    return reason


class _Screen:
    """Shows one task: the evidence scrolls, and the question stays visible below it."""

    def __init__(self, console: Console, task: Task, position: str) -> None:
        self._console, self._task, self._position = console, task, position
        self._choices = _assign_keys(task)
        self._offset = 0

    def read_choice(self) -> Choice | None:
        """Return the selected choice, or None if the task is skipped."""
        evidence, question = (
            self._wrap_lines(self._render_evidence()),
            self._wrap_lines(self._render_question()),
        )
        height = max(self._console.height - len(question) - 5, 5) if sys.stdout.isatty() else len(evidence)
        while True:
            self._offset = max(0, min(self._offset, len(evidence) - height))
            self._draw_page(evidence, question, height)
            while (key := _read_key()) not in {*self._choices, *_LINE_KEYS, *_PAGE_KEYS, "s"}:
                pass
            if key in self._choices or key == "s":
                return self._choices.get(key)
            self._offset += _LINE_KEYS.get(key) or _PAGE_KEYS[key] * (height - 1)

    def _draw_page(self, evidence: list[Text], question: list[Text], height: int) -> None:
        console, below = self._console, len(evidence) - self._offset - height
        more = Text(f"{format_count(below, 'more line')} below", "bold yellow") if below > 0 else ""
        scrolling = "space b  page   j k  line   " if len(evidence) > height else ""
        dash = "-" if console.options.ascii_only else "─"
        with console:  # one write, so that it does not flicker
            console.clear()
            subject = self._task.subject
            change_title = subject.evidence.get("title") if self._task.origin == Origin.BACKTEST else ""
            title = format_line(f"{self._position}: {format_line(subject.id, 60)} {change_title or ''}")
            console.rule(Text(title, "bold"), align="left", style="dim")
            console.print(*evidence[self._offset : self._offset + height], sep="\n")
            console.rule(more, align="right", style="dim", characters=dash)
            console.print(*question, sep="\n")
            console.print(f"  {scrolling}s  skip   q  quit", style="dim")

    def _render_evidence(self) -> Iterator[Text]:
        evidence = self._task.evidence
        excerpts = dict(extract_excerpts(evidence.get("diff", ""), self._task.locations))
        for name, text in (excerpts | evidence).items():
            is_diff = name == "diff" or name in excerpts
            yield Text(format_line(name), "bold yellow" if name in excerpts else "bold blue")
            for line in _CONTROL.sub("?", text.replace("\r\n", "\n")).splitlines() or ["(empty)"]:
                styles = (style for start, style in _DIFF_STYLES.items() if line.startswith(start))
                yield Text(f"  {line.expandtabs(4)}", next(styles, "") if is_diff else "")

    def _render_question(self) -> Iterator[Text]:
        task = self._task
        yield Text.assemble((f"{task.query.question.id}: ", "dim"), (task.wording, "bold"))
        if suggestion := task.suggestion:
            yield Text(format_line(f"Suggested: {suggestion.verdict}. {suggestion.reason}"), "yellow")
        if len(task.choices) > len(self._choices):  # too many for a key each
            yield Text("Passes: " + "; ".join(c.text for c in task.choices if c.verdict == "pass"))
        # The record's own expected answer would bias the labeller too.
        is_blind = isinstance(task.query.question.expect, FieldExpect)
        for key, choice in self._choices.items():
            verdict = f"  ({choice.verdict})" if choice.answer and not is_blind else ""
            yield Text.assemble((f"  {key}  ", "bold cyan"), choice.text, (verdict, "dim"))

    def _wrap_lines(self, lines: Iterator[Text]) -> list[Text]:
        console = self._console
        width = console.width
        return [
            part
            for line in lines
            for part in ([line] if line.cell_len <= width else line.wrap(console, width))
        ]


def _assign_keys(task: Task) -> dict[str, Choice]:
    keys = {"noul": "yn", "code": "yn", "score": "0123456789", "choice": "123456789"}.get(
        task.query.question.type, ""
    )
    if len(task.choices) > len(keys):
        return dict(zip("pf", VERDICT_CHOICES, strict=True))
    return dict(zip(keys, task.choices, strict=False))


def _read_key() -> str:
    key = (click.getchar() if sys.stdin.isatty() else sys.stdin.read(1)).lower()
    if key in ("q", ""):
        raise EOFError
    return key
