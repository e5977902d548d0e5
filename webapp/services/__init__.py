"""What a person can do, and who may do it."""
