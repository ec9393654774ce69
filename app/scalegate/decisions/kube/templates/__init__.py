"""Go's `text/template` syntax."""
