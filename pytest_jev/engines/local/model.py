"""A loaded model: reads a prompt's evidence once, then each question on top of its key-value cache."""

from collections.abc import Sequence
from pathlib import Path
from threading import Event

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from pytest_jev.engines.local.checkpoint import FloatArray
from pytest_jev.engines.local.convert import LABELS_FILE, TOKENIZER_FILE, TURN_END, TURN_START, read_manifest
from pytest_jev.engines.local.decoder import Decoder
from pytest_jev.engines.local.errors import ModelError, StoppedError, TooLargeError
from pytest_jev.engines.local.prompt import Context, Prompt

_MAX_SLICE_TOKENS = 192  # per pass: bounds the scratch memory, and the delay before a stop


class Model:
    """Not thread-safe."""

    def __init__(self, directory: Path) -> None:
        self._manifest = read_manifest(directory)
        self._tokenizer = Tokenizer.from_file(directory / TOKENIZER_FILE).compile()
        with np.load(directory / LABELS_FILE) as labels:
            self._label_rows: dict[str, FloatArray] = dict(labels)
        self._decoder = Decoder(directory, self._manifest.architecture)
        # The slices in the key-value cache, each with whether it passed all layers.
        self._cached_slices: list[tuple[list[int], bool]] = []
        self._openings: dict[tuple[tuple[int, ...], bool], list[FloatArray]] = {}
        self.token_count = 0  # of all prompts so far

    def compute_logits(
        self, context: Context, questions: Sequence[Prompt], stop: Event
    ) -> list[NDArray[np.float64]]:
        """Return the logits of each question's labels."""
        suffix = self._encode_reply_start()
        endings = [self._encode_text(question.text) + suffix for question in questions]
        states = self._run_prompts(context, endings, stop, all_layers=True)
        return [
            (np.concatenate([self._label_rows[label] for label in question.labels]) * state).sum(
                1, np.float64
            )
            for question, state in zip(questions, states, strict=True)
        ]

    def compute_states(self, context: Context, questions: Sequence[Prompt], stop: Event) -> list[FloatArray]:
        """Return the middle layer's hidden state at each question's last token, scaled to unit length."""
        endings = [self._encode_text(question.text) for question in questions]
        states = self._run_prompts(context, endings, stop, all_layers=False)
        return [state / np.linalg.norm(state) for state in states]

    def _run_prompts(
        self, context: Context, endings: Sequence[list[int]], stop: Event, *, all_layers: bool
    ) -> list[FloatArray]:
        sections = [self._encode_opening(context), *map(self._encode_text, context.sections)]
        start = sum(map(len, sections))
        required_tokens = start + max(map(len, endings), default=0)
        if required_tokens > self._decoder.capacity:
            raise TooLargeError(
                f"the evidence and the longest question take {required_tokens:,} tokens, and the embedded "
                f"model reads at most {self._decoder.capacity:,}; send less evidence or use a hosted engine"
            )
        slices = [tokens for section in sections for tokens in _slice_tokens(section)]
        self._fill_cache(slices, stop, all_layers=all_layers)
        self.token_count += start + sum(map(len, endings))
        # One pass per question: in a shared pass, the other questions would change its rounding.
        states = [self._run_tokens(ending, start, stop, all_layers=all_layers) for ending in endings]
        if not np.isfinite(np.array(states)).all():
            raise ModelError("the embedded model's output is not finite; its weights may be damaged")
        return states

    def _fill_cache(self, slices: list[list[int]], stop: Event, *, all_layers: bool) -> None:
        """Run the slices that are not cached. Only whole slices are reused, so history changes no answer."""
        start = 0
        for index, tokens in enumerate(slices):
            if self._cached_slices[index : index + 1] not in ([(tokens, True)], [(tokens, all_layers)]):
                del self._cached_slices[index:]
                if index:
                    self._run_tokens(tokens, start, stop, all_layers=all_layers)
                else:
                    self._load_opening(tokens, stop, all_layers=all_layers)
                self._cached_slices.append((tokens, all_layers))
            start += len(tokens)
        del self._cached_slices[len(slices) :]  # the questions overwrite these

    def _load_opening(self, tokens: list[int], stop: Event, *, all_layers: bool) -> None:
        """Run each system prompt once, since a run alternates between questions about code and others."""
        key = tuple(tokens), all_layers
        if key in self._openings:
            self._decoder.restore_prefix(self._openings[key])
        else:
            self._run_tokens(tokens, 0, stop, all_layers=all_layers)
            self._openings[key] = self._decoder.copy_prefix(len(tokens))

    def _run_tokens(self, tokens: list[int], start: int, stop: Event, *, all_layers: bool) -> FloatArray:
        for token_slice in _slice_tokens(tokens):
            if stop.is_set():
                raise StoppedError
            state = self._decoder.run_tokens(token_slice, start, all_layers=all_layers)
            start += len(token_slice)
        return state

    def _encode_text(self, text: str) -> list[int]:
        # Bytes that git could not decode arrive as lone surrogates, which the tokenizer rejects.
        text = text.encode(errors="replace").decode()
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _encode_opening(self, context: Context) -> list[int]:
        """Return the chat format's tokens before the evidence."""
        controls, encode = self._manifest.control_tokens, self._encode_text
        if self._manifest.architecture.has_reasoning_mode:
            # SmolLM3's own template, without its dates. It does not end the system turn.
            metadata = "## Metadata\n\nReasoning Mode: /no_think\n\n## Custom Instructions\n\n"
            system = encode(f"system\n{metadata}{context.system}\n\n")
        else:
            system = [*encode(f"system\n{context.system}"), controls[TURN_END], *encode("\n")]
        return [
            controls[TURN_START],
            *system,
            controls[TURN_START],
            *encode("user\n"),
            *encode(context.prefix),
        ]

    def _encode_reply_start(self) -> list[int]:
        """Return the chat format's tokens between a question and its answer."""
        controls, encode = self._manifest.control_tokens, self._encode_text
        tokens = [controls[TURN_END], *encode("\n"), controls[TURN_START], *encode("assistant\n")]
        if self._manifest.architecture.has_reasoning_mode:
            tokens += [controls["<think>"], *encode("\n\n"), controls["</think>"], *encode("\n")]
        return tokens


def _slice_tokens(tokens: list[int]) -> list[list[int]]:
    """Split `tokens` evenly, since a pass over a few tokens costs nearly as much as one over twenty."""
    count = -(-len(tokens) // _MAX_SLICE_TOKENS)
    return [
        tokens[len(tokens) * index // count : len(tokens) * (index + 1) // count] for index in range(count)
    ]
