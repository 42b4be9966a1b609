"""What an instructor does: write lessons, build and translate them, and hand them out."""
