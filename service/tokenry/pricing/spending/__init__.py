"""What a log of requests cost: `records` reads it, `pricing` prices it, and `report` totals it."""
