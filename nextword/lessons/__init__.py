"""The lessons' experiments. Each trains real models and returns figures."""
