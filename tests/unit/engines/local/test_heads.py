"""The regression behind a head, and the heads that ship."""

import pytest

from pytest_jev.core.serialization import compute_hash
from pytest_jev.engines.local import pins
from pytest_jev.engines.local.engine import LocalEngine
from pytest_jev.engines.local.heads import SHIPPED_DIRECTORY
from pytest_jev.parsers.questions import read_questions
from pytest_jev.parsers.yaml_nodes import parse_yaml

np = pytest.importorskip("numpy", reason="needs the extra [local]")

from pytest_jev.engines.local.regression import compute_probability, fit_head  # noqa: E402

PACK = SHIPPED_DIRECTORY.parents[2] / "packs/pull-request/questions/pull-request.yaml"


def draw_examples(count, seed):
    """A side with the property has raised first dimensions. In a flawed pair, only the code has it."""
    generator = np.random.default_rng(seed)
    has_property = generator.random((count, 2)) < 0.5
    states = 5 + generator.normal(size=(count, 2, 64))
    states[:, :, :16] += 3 * has_property[:, :, None]
    return list(map(tuple, states)), list(has_property[:, 0] & ~has_property[:, 1])


def count_errors(head, pairs, flawed):
    return sum(
        (compute_probability(head, pair) > 0.5) != label for pair, label in zip(pairs, flawed, strict=True)
    )


def test_head_classifies_unseen_pairs():
    assert count_errors(fit_head("m", "q", *draw_examples(80, 0)), *draw_examples(200, 1)) <= 6


def test_prior_carries_over_to_head_fitted_on_few_examples():
    prior, few, unseen = fit_head("m", "q", *draw_examples(80, 0)), draw_examples(5, 3), draw_examples(200, 1)
    assert count_errors(fit_head("m", "q", *few, prior), *unseen) < count_errors(
        fit_head("m", "q", *few), *unseen
    )


def test_examples_overrule_confidently_wrong_prior():
    pairs, flawed = draw_examples(80, 0)
    prior = fit_head("m", "q", pairs, [not label for label in flawed])
    assert count_errors(fit_head("m", "q", pairs, flawed, prior), pairs, flawed) == 0


def test_shipped_heads_cover_pack_and_change_only_with_prompt_version():
    """Users' thresholds and cached answers depend on these weights."""
    specs = [
        each.hunk_spec for each in read_questions(parse_yaml(PACK.read_bytes(), "pack")) if each.hunk_spec
    ]
    heads = [LocalEngine().find_head(spec.ask) for spec in specs]
    assert (len(heads), pins.PROMPT_VERSION, compute_hash([head.id for head in heads])) == (
        7,
        "p2",
        "21c247ad69cc055c98466660",
    )
    assert LocalEngine("HuggingFaceTB/SmolLM2-135M-Instruct").find_head(specs[0].ask) is None
