"""What is kept, and told, without anyone typing it.

`hooks/` follows an agent's session, and `install/` connects the agent. `readers/` turns files into
memories, which the modules here take in. `code/` reads the checkout, `anchors/` ties memories to
it, and `sharing/` keeps them in it. `redaction/` masks all that is written.
"""
