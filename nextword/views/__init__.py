"""Several answers at once, as a page shows them."""
