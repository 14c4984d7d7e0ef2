"""The smallest edits that remove a finding, each checked by the gate."""
