- id: attrigram-compile-check
  name: the generated module is current
  description: Fails if a module or its runtime is not what its grammars compile to. Give the arguments of `compile` as `args`.
  entry: attrigram compile --check
  language: python
  pass_filenames: false
  # A deleted module, or a new version of the compiler, changes no file that a pattern could match.
  always_run: true
