web: PYTHONPATH=. python -m webapp serve --host 0.0.0.0
worker: PYTHONPATH=. python -m webapp worker
