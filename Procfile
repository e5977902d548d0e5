web: nextword serve --host 0.0.0.0
worker: nextword worker
