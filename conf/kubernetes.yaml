# The policy that kube-apiserver 1.34 starts with: its mandatory and its
# suggested objects. Levels come first, then schemas in the order they are tried.
#
#     apf_zone kubernetes seats=600 { apf_manifests kubernetes.yaml; }
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: exempt}
spec:
  type: Exempt
---
# Lends nothing: a late lease renewal restarts a controller.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: leader-election}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: node-high}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 40
    lendablePercent: 25
    limitResponse:
      type: Queue
      queuing: {queues: 64, handSize: 6, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: system}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 30
    lendablePercent: 33
    limitResponse:
      type: Queue
      queuing: {queues: 64, handSize: 6, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: workload-high}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 40
    lendablePercent: 50
    limitResponse:
      type: Queue
      queuing: {queues: 128, handSize: 6, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: workload-low}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 100
    lendablePercent: 90
    limitResponse:
      type: Queue
      queuing: {queues: 128, handSize: 6, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: global-default}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 20
    lendablePercent: 50
    limitResponse:
      type: Queue
      queuing: {queues: 128, handSize: 6, queueLengthLimit: 50}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: catch-all}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 5
    lendablePercent: 0
    limitResponse: {type: Reject}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: exempt}
spec:
  matchingPrecedence: 1
  priorityLevelConfiguration: {name: exempt}
  rules:
  - subjects:
    - {kind: Group, group: {name: "system:masters"}}
    resourceRules:
    - verbs: ["*"]
      apiGroups: ["*"]
      resources: ["*"]
      namespaces: ["*"]
      clusterScope: true
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
---
# Unlike the built-in schema that it replaces, this covers paths below these
# three, and any query.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: probes}
spec:
  matchingPrecedence: 2
  priorityLevelConfiguration: {name: exempt}
  rules:
  - subjects:
    - {kind: Group, group: {name: "system:unauthenticated"}}
    - {kind: Group, group: {name: "system:authenticated"}}
    nonResourceRules:
    - {verbs: [get], nonResourceURLs: [/healthz, /readyz, /livez]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: system-leader-election}
spec:
  matchingPrecedence: 100
  priorityLevelConfiguration: {name: leader-election}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - {kind: User, user: {name: "system:kube-controller-manager"}}
    - {kind: User, user: {name: "system:kube-scheduler"}}
    - {kind: ServiceAccount, serviceAccount: {namespace: kube-system, name: "*"}}
    resourceRules:
    - verbs: [get, create, update]
      apiGroups: [coordination.k8s.io]
      resources: [leases]
      namespaces: ["*"]
---
# Nodes' heartbeats, apart from their other work.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: system-node-high}
spec:
  matchingPrecedence: 400
  priorityLevelConfiguration: {name: node-high}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - {kind: Group, group: {name: "system:nodes"}}
    resourceRules:
    - verbs: ["*"]
      apiGroups: [""]
      resources: [nodes, nodes/status]
      namespaces: ["*"]
      clusterScope: true
    - verbs: ["*"]
      apiGroups: [coordination.k8s.io]
      resources: [leases]
      namespaces: ["*"]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: system-nodes}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: system}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - {kind: Group, group: {name: "system:nodes"}}
    resourceRules:
    - verbs: ["*"]
      apiGroups: ["*"]
      resources: ["*"]
      namespaces: ["*"]
      clusterScope: true
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: kube-controller-manager}
spec:
  matchingPrecedence: 800
  priorityLevelConfiguration: {name: workload-high}
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - {kind: User, user: {name: "system:kube-controller-manager"}}
    resourceRules:
    - verbs: ["*"]
      apiGroups: ["*"]
      resources: ["*"]
      namespaces: ["*"]
      clusterScope: true
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: kube-scheduler}
spec:
  matchingPrecedence: 800
  priorityLevelConfiguration: {name: workload-high}
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - {kind: User, user: {name: "system:kube-scheduler"}}
    resourceRules:
    - verbs: ["*"]
      apiGroups: ["*"]
      resources: ["*"]
      namespaces: ["*"]
      clusterScope: true
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: kube-system-service-accounts}
spec:
  matchingPrecedence: 900
  priorityLevelConfiguration: {name: workload-high}
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - {kind: ServiceAccount, serviceAccount: {namespace: kube-system, name: "*"}}
    resourceRules:
    - verbs: ["*"]
      apiGroups: ["*"]
      resources: ["*"]
      namespaces: ["*"]
      clusterScope: true
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: service-accounts}
spec:
  matchingPrecedence: 9000
  priorityLevelConfiguration: {name: workload-low}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - {kind: Group, group: {name: "system:serviceaccounts"}}
    resourceRules:
    - verbs: ["*"]
      apiGroups: ["*"]
      resources: ["*"]
      namespaces: ["*"]
      clusterScope: true
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: global-default}
spec:
  matchingPrecedence: 9900
  priorityLevelConfiguration: {name: global-default}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - {kind: Group, group: {name: "system:unauthenticated"}}
    - {kind: Group, group: {name: "system:authenticated"}}
    resourceRules:
    - verbs: ["*"]
      apiGroups: ["*"]
      resources: ["*"]
      namespaces: ["*"]
      clusterScope: true
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
---
# Reached only if global-default is removed or narrowed.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: catch-all}
spec:
  matchingPrecedence: 10000
  priorityLevelConfiguration: {name: catch-all}
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - {kind: Group, group: {name: "system:unauthenticated"}}
    - {kind: Group, group: {name: "system:authenticated"}}
    resourceRules:
    - verbs: ["*"]
      apiGroups: ["*"]
      resources: ["*"]
      namespaces: ["*"]
      clusterScope: true
    nonResourceRules:
    - {verbs: ["*"], nonResourceURLs: ["*"]}
