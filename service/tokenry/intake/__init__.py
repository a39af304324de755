"""Reading the files that people upload into documents."""
