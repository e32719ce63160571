"""The built-in harness of cdp-node. The work is done by the node; this package asks for it."""
