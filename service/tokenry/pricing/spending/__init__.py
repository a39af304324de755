"""What a log of requests cost.

`records` finds the requests in it and `usage` their counts, both by the tables in `layouts`.
`pricing` prices each one wholly or not at all, and `report` totals them.
"""
