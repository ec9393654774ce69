"""`scalegate explain`: the command and its parts."""
