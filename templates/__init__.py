"""Jinja templates, styles and scripts. Installed as `reportgen.templates`."""
