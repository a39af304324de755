"""What a vocabulary is: training, encoding and file formats."""
