"""The rules: each looks at a Context, and returns claims. resolver.py lists them, strongest first."""
