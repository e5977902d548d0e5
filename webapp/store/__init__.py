"""The database, the blobs and the queue."""
