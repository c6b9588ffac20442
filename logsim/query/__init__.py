"""What the page and the commands ask, answered for one state or for the whole group."""
