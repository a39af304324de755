"""Vocabularies in other programs' formats: `importing` reads them and `exporting` writes them."""
