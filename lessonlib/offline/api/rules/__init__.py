"""What the API refuses. Each rule has its test, the API's message and our explanation, and assumes valid fields."""
