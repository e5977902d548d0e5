"""N-gram models. Every smoother compiles to one back-off table, so there is one query path."""
