"""The decision library: pure functions of their inputs, the clock included."""
