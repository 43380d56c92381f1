"""Make a tool-using agent better without labels, and show with paired statistics whether it did."""
