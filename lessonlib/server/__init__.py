"""The offline API over HTTP on loopback, for other people's clients."""
