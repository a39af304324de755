"""Running a vocabulary's chat template, which is untrusted, and tracing what it writes.

`sandbox` is the server's side. In its child, `rendering` takes a chat through `preparing` and
`prompts`, then `omissions`, and for a mask `layout`. `authorship` is the idea that they rest on.
"""
