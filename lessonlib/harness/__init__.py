"""What the lessons teach. Start with loop.py."""
