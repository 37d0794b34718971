"""Adverse impact: how often each protected group gets the favourable decision."""
