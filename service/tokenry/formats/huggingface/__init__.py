"""The files of Hugging Face `tokenizers` and transformers."""
