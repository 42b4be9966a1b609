"""Each benchmark compares two things in one run. Run them with `make bench`."""
