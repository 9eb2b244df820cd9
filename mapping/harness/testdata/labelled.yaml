kind: List
items:
- kind: Application
  metadata:
    name: web-shop # kept
    labels:
      harness.io/envRef: eu_prod
      harness.io/serviceRef: web_shop
- kind: Application
  metadata:
    name: has-one
    labels:
      harness.io/envRef: dev
      harness.io/serviceRef: has_one
- kind: Application
  metadata:
    name: empty
    labels:
      harness.io/envRef: eu_prod
      harness.io/serviceRef: empty
- kind: Application
  metadata: {name: misspelled, labels: {harness.io/serviceref: a, harness.io/environmentRef: b}}
- kind: Application
  metadata: {name: anchored, labels: {harness.io/serviceRef: &a a-b, harness.io/envRef: a_c, other: *a}}
- kind: Application
  metadata: {name: generated, ownerReferences: [{kind: ApplicationSet, name: s}]}
---
kind: ApplicationSet
metadata: {name: one-source}
spec:
  template:
    metadata:
      name: 'web-{{name}}'
      labels:
        harness.io/envRef: eu_prod
        harness.io/serviceRef: one_source
    spec: {source: {path: web}}
---
kind: ApplicationSet
metadata: {name: many-sources}
spec:
  goTemplate: true
  generators: [{list: {elements: [{app: web-till}]}}]
  template:
    metadata:
      name: '{{.app}}'
      labels:
        harness.io/envRef: eu_prod
        harness.io/serviceRef: '{{.app | replace "-" "_"}}'
    spec: {source: {path: '{{.app}}'}}
---
kind: ApplicationSet
metadata: {name: unknown-names}
spec:
  goTemplate: true
  generators: [{scmProvider: {}}]
  strategy: {rollingSync: {steps: [{matchExpressions: [{key: harness.io/envRef, operator: NotIn, values: [eu_prod]}]}]}}
  template: {metadata: {name: '{{.repository}}'}, spec: {source: {repoURL: '{{.url}}'}}}
---
{"kind": "Application", "metadata": {"name": "json", "labels":{"harness.io/envRef":"eu_prod","harness.io/serviceRef":"json"}}}
