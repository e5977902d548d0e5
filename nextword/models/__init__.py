"""Every kind of model, behind the one contract in `base`. Nothing outside this folder asks what kind one is."""
