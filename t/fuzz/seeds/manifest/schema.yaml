apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: a.b, uid: c, labels: {d.io/e: f}}
spec:
  matchingPrecedence: 0x1_0
  priorityLevelConfiguration: {name: exempt}
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - {kind: ServiceAccount, serviceAccount: {namespace: a, name: "*"}}
    - {kind: Group, group: {name: !!str 1}}
    resourceRules:
    - &r {verbs: [get], apiGroups: [""], resources: [pods/log], namespaces: [a]}
    - {<<: [*r], clusterScope: on}
    nonResourceRules: [{verbs: [post], nonResourceURLs: [/a/*]}]
---
kind: Other
