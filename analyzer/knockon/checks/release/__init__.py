"""The findings that only `gate` can raise. `knockon.releases` looks for them."""
