"""The fleet door, its wire format and its metrics."""
