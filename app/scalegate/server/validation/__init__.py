"""The admission door, and the worker that keeps slow objects off the event loop."""
