"""Vocabularies in other programs' formats.

`supported` lists the formats, and each has a module or folder of its own. `importing` and
`exporting` work through that list, and `confined` runs them in a child process for the server.
"""
