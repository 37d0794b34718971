"""Findings: rules that read a report and say, with its own numbers, what a reader must know."""
