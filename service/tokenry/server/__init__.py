"""The processes: gunicorn, the Celery worker, and `tokenry serve`, which supervises both."""
