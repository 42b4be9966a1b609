"""jsonschema does without this package if it must, and each process that imports Jupyter then starts seconds sooner."""

raise ImportError("No test needs a grammar for IRIs.")
