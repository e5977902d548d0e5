"""The processes: the supervisor, the consumer and the job."""
