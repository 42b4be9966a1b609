"""HTML, text and widgets, all computed from a trace."""
