"""What the cluster looks like now, from live watches or a snapshot file."""
