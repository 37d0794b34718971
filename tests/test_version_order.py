import random

import pytest

from reportgen.version_order import in_order, version_key


@pytest.mark.parametrize(
    "names",
    [
        "v1.1 v1.2 1.9 v1.10 V1.10.1 v2 v10",
        "1.9 2.0.dev1 2.0a1 2.0b2 2.0-beta.10 2.0rc1 2.0.0-rc.2 2 2.0.post1 2.0.1",
        "model-v1.9 model-v1.10rc1 model-v1.10 other",
        "2024-12-31 2025-1-9 2025-01-10",
        "rev9 rev10",
    ],
)
def test_versions_sort_as_versions(names):
    expected = names.split()
    shuffled = random.Random(0).sample(expected, len(expected))
    assert sorted(shuffled, key=version_key) == expected
    backwards = expected[::-1]  # a stable sort would hide a tie in any other order
    assert sorted(backwards, key=version_key) == expected


@pytest.mark.parametrize(
    ("parameter", "values", "are_numbers"),
    [
        ("lib", "1.1 1.2 1.9 1.10", False),
        ("model_version", "1.2 1.9 1.11", False),
        ("lib", "1.9 1.11 2.0rc1 2.0", False),
        ("rate", "1e-3 0.05 0.1 0.25 0.5", True),
        ("rate", "0.10 0.15 0.20", True),
        ("rate", "-1 0.05 0.1 auto", False),
        ("version", "2 9 10", True),
    ],
)
def test_a_sweep_tells_versions_from_numbers(parameter, values, are_numbers):
    ordered, numbers = in_order(parameter, values.split()[::-1])
    assert ordered == values.split() and (numbers is not None) == are_numbers
