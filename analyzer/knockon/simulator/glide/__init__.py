"""The JavaScript half of the Glide API. sandbox.py joins these files, in its order, into one function."""
