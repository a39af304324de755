"""What can be learned from tokens: measures, cost, explanations and bigrams."""
