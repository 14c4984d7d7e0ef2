- id: knockon
  name: knockon gate
  description: Stops a commit that brings new findings to ServiceNow configuration.
  entry: knockon gate --base HEAD
  args: [.]
  language: python
  # A rule is judged together with all the others, and deleting one is a change too.
  pass_filenames: false
  always_run: true
