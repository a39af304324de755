"""Vocabularies in other programs' formats.

`table` lists the formats, and each has a module or folder of its own. `importing` and `exporting`
do the work through that table, and `confined` runs them in a child process for the server.
"""
