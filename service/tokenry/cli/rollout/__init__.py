"""`tokenry apply`: reading a file, and finding the changes that make a server match it."""
