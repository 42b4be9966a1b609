"""The stepper: a trace as cards, step by step. Python says what to show, and viewer.js draws it."""
