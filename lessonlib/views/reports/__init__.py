"""Views to read: tables, bars and findings, each as HTML and as text."""
