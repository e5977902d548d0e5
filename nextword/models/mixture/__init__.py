"""Any list of models as one."""
