"""Every request and answer, declared once as typed classes. It needs only the standard library.

The routes' validation, the OpenAPI document, the quick path's check, the client's results and the
command line's flags are all derived from these. `declaring` says how to write one.
"""
