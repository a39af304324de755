"""The processes: `tokenry serve`, the Celery worker, and gunicorn with our changes to it."""
