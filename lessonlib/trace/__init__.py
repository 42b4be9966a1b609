"""What was sent and received: recording, blocks, token estimates, queries and files."""
