"""The offline model: four rules, and a pure function of the request. docs/offline-model.md states the rules."""
