"""What a workload costs in each language."""
