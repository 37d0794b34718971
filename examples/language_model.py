"""Writes synthetic marks of two language models on 600 questions, laid out as lm-evaluation-harness logs its samples.

python examples/language_model.py out/llm
reportgen build out/llm/tuned.jsonl --baseline out/llm/base.jsonl --slice doc.topic --show doc.question -o llm.html
"""

import json
import sys
from pathlib import Path

import numpy as np

QUESTIONS = 600
SIGNS = {"sums": "+", "differences": "-", "products": "*"}
# Each model's log-odds of a right answer. Tuning on sums and differences has cost it some of its products.
SKILL = {
    "base": {"sums": 0.7, "differences": 0.3, "products": 0.9},
    "tuned": {"sums": 2.8, "differences": 2.3, "products": -0.4},
}


def samples(skill: dict[str, float], seed: int) -> list[dict[str, object]]:
    shared, own = np.random.default_rng(0), np.random.default_rng(seed)
    rows = []
    for number in range(QUESTIONS):
        topic, (a, b) = list(SIGNS)[number % 3], shared.integers(10, 100, 2).tolist()
        target = {"sums": a + b, "differences": a - b, "products": a * b}[topic]
        is_right = skill[topic] + shared.normal() + own.logistic() > 0
        answer = str(target if is_right else target + own.choice([-10, -1, 1, 10]))
        rows.append(
            {
                "doc_id": number,
                "doc": {"question": f"What is {a} {SIGNS[topic]} {b}?", "topic": topic},
                "target": str(target),
                "resps": [[answer]],
                "filtered_resps": [answer],
                "filter": "none",
                "metrics": ["exact_match"],
                "exact_match": float(is_right),
            }
        )
    return rows


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (name, skill) in enumerate(SKILL.items(), 1):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in samples(skill, seed)))
