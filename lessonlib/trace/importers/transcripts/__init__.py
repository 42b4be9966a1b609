"""Claude Code's transcripts: its files, their rows, and the requests that can be rebuilt from them."""
