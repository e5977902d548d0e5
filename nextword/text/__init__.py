"""Bytes → documents → sentences → tokens."""
