"""The routes that are answered without Flask and marshmallow, where the body is sure to be valid.

Together those cost several times what tokenizing a prompt does. Each route's handler says, with
`on_loop`, which of its requests may also skip the threads.
"""

from tokenry.api.resources.text import tokenizing

QUICK_ROUTES = {**tokenizing.blueprint.quick_routes}
