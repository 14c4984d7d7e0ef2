"""The lark grammars: encoded queries, actions and invariants."""
