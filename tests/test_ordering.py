import random

import pytest

from reportgen.ordering import version_key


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
    assert sorted(reversed(expected), key=version_key) == expected
