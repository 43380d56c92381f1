"""AppWorld: everyday tasks done by writing code against nine apps, on AppWorld's own server."""
