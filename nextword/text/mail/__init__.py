"""Mail: from a mailbox to what each sender wrote."""
