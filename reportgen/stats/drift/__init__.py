"""Whether the model's output and its performance have moved: from a reference sample, or over time."""
