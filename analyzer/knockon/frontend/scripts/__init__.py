"""JavaScript to IR, by running a script on values that are partly known and writing down what is left.

`lowering.py` is the way in. Each folder imports only from those after it: `language`, `glide`, `library`, `machine`.
"""
