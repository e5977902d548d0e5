"""Models as the search sees them: which tokens can come next, and what text each one writes."""
