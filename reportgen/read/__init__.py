"""From files and frames to validated Predictions."""
