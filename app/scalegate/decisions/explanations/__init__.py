"""What a valid object will do, in lines of plain text."""
