"""What each release promised, as data, and the tests that hold today's product to it. See README.md."""
