"""Weak groups: searched for on half of the rows, and confirmed on the other half."""
