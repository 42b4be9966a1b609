"""The audit: where a trace's tokens went, its faults, and what putting them right would save."""
