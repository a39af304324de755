"""What is stored: corpora, vocabularies, jobs and keys."""
