"""The models that providers publish, and how each provider counts a request."""
