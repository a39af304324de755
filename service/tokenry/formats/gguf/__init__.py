"""llama.cpp's model files, whose header holds the vocabulary."""
