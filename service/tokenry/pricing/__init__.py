"""What a workload costs in each language, and what a usage log came to."""
