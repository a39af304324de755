"""What an import or an export must pass, and the warnings that an import gives."""
