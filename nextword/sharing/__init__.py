"""Keeping private text out of a model that others will use."""
