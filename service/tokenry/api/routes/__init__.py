"""A module to a resource. Each has a `blueprint`, which the app finds by itself."""
