- id: argobridge
  name: argobridge check
  description: Check what the commit changes in the Argo CD Applications, and add the ignore rules that it needs.
  entry: argobridge check . --base HEAD --fix
  language: system # The program has to be on the PATH.
  pass_filenames: false # A changed values file bears on an Application in another file.
  files: \.(ya?ml|json|tpl)$
