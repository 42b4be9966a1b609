"""From a platform's download to marks. Start with `grade.py`."""
