"""The report as plain data, and the rules that read it: findings, gates and the verdict."""
