"""The web site: a readable page for each lesson, and JupyterLite to run it in. See docs/site.md."""
